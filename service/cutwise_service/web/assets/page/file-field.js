// A place to drop a file, with the options for reading it and what came of that.

import { fill, h, prose } from "../common/dom.js";
import { Problem } from "./errors.js";
import { columnPicker } from "./preview.js";

// A preview shows the same rows better.
const QUOTED_ROWS = / The first rows are split as \[.*$/s;

export class FileField {
  file = null;
  result = null;
  /** Why there is no result, if reading failed. */
  problem = null;
  #kind;
  #onInput;
  #attempt = 0;
  #name = h("b");
  #outcome = h("div", { className: "outcome stack", role: "status" });
  #asked = h("div", { className: "options" });
  #others = h("div", { className: "options" });
  #details = h("details", {}, h("summary", {}, "Reading options"), this.#others);
  #tools = h("div", { className: "tools" });
  #inputs = new Map();
  #picker;

  /**
   * `kind` has a `title`, a `hint`, its `options` and `describe(result)`. `onInput()` hears when
   * the file or an option changes. With `onSeveral(files)`, it takes several files at once.
   */
  constructor(parent, kind, onInput, onSeveral) {
    this.#kind = kind;
    this.#onInput = onInput;
    const offer = ([...files]) => {
      if (files.length > 1 && onSeveral) return onSeveral(files);
      if (files.length === 0) return;
      // The same file, saved again, is read as before.
      this.set(files[0], files[0].name === this.file?.name ? this.options : {});
      onInput();
    };
    const multiple = Boolean(onSeveral);
    this.#picker = h("input", { type: "file", multiple, "aria-label": kind.title });
    this.#picker.onchange = () => offer(this.#picker.files);
    const hint = h("span", { className: "hint" }, kind.hint);
    const zone = h("label", { className: "drop" }, this.#picker, this.#name, hint);
    zone.ondragover = (event) => {
      event.preventDefault();
      zone.classList.add("over");
    };
    zone.ondragleave = () => zone.classList.remove("over");
    zone.ondrop = (event) => {
      event.preventDefault();
      event.stopPropagation();
      zone.classList.remove("over");
      offer(event.dataTransfer.files);
    };
    this.addTool("Remove", () => {
      this.set(null);
      onInput();
    });
    for (const option of kind.options) this.#inputs.set(option.name, this.#input(option));
    parent.classList.add("file-field");
    const title = h("h3", {}, kind.title);
    fill(parent, title, zone, this.#tools, this.#outcome, this.#asked, this.#details);
    this.set(null);
  }

  /** The options that are set. */
  get options() {
    const values = [...this.#inputs].map(([name, input]) => [name, input.value]);
    return Object.fromEntries(values.filter(([, value]) => value !== ""));
  }

  set options(values) {
    for (const [name, input] of this.#inputs) input.value = values[name] ?? "";
  }

  /** Hold this file, or with null none. A `name` stands for something that the server has. */
  set(file, options = {}, name = file?.name) {
    this.#attempt += 1;
    Object.assign(this, { file, options, result: null, problem: null });
    // Otherwise choosing the same file again, once it is corrected, would be no change.
    this.#picker.value = "";
    this.#name.textContent = name ?? "Drop or choose";
    this.#tools.hidden = this.#details.hidden = !file;
    this.#details.open = this.#outcome.ariaBusy = false;
    fill(this.#outcome);
    this.ask([]);
  }

  addTool(text, onclick) {
    this.#tools.append(h("button", { type: "button", className: "link", onclick }, text));
  }

  /**
   * Show what comes of `reading`, unless something newer takes its place. It gives a result, or
   * the words for why it is too early.
   */
  async load(reading) {
    const attempt = ++this.#attempt;
    this.result = this.problem = null;
    this.#outcome.ariaBusy = true;
    if (!this.#outcome.hasChildNodes()) this.say("Reading…");
    const result = await Promise.resolve(reading).catch((error) => error);
    if (attempt !== this.#attempt) return;
    this.#outcome.ariaBusy = false;
    if (result instanceof Error) return this.refuse(result);
    for (const input of this.#inputs.values()) input.classList.remove("asked");
    if (typeof result === "string") return this.say(result);
    this.result = result;
    fill(this.#outcome, this.#kind.describe(result));
  }

  /** Show what is wrong with the file, and the ways to settle it. */
  refuse(error) {
    if (!(error instanceof Problem)) throw error;
    this.problem = error;
    const settle = (values) => {
      this.options = { ...this.options, ...values };
      this.#onInput();
    };
    const mine = error.options.filter((name) => this.#inputs.has(name));
    const message = error.preview ? error.message.replace(QUOTED_ROWS, "") : error.message;
    fill(
      this.#outcome,
      h("p", { className: "problem" }, prose(message)),
      error.preview && columnPicker(error, mine, settle),
    );
    this.ask(error.options);
  }

  /** Bring these options out from among the others. */
  ask(names) {
    const field = ([name, input]) => {
      input.classList.toggle("asked", names.includes(name));
      return h("label", { className: "field" }, h("code", {}, name), input);
    };
    const focused = document.activeElement;
    fill(this.#asked, [...this.#inputs].filter(([name]) => names.includes(name)).map(field));
    fill(this.#others, [...this.#inputs].filter(([name]) => !names.includes(name)).map(field));
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  }

  say(text) {
    fill(this.#outcome, h("p", { className: "hint" }, text));
  }

  #input({ name, choices, example }) {
    const input = choices
      ? h("select", { name }, new Option("automatic", ""), choices.map((each) => new Option(each)))
      : h("input", { name, placeholder: example, autocomplete: "off", spellcheck: false });
    input.onchange = () => this.#onInput();
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || choices) return;
      // Commit the value, without submitting the form around it.
      event.preventDefault();
      input.blur();
      input.focus();
    };
    return input;
  }
}
