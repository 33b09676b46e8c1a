// The form's table of records: its file, the roles of its columns, and when its labels came.

import { byId, fill, h } from "../common/dom.js";
import { upload } from "../page/api.js";
import { clearError, Problem } from "../page/errors.js";
import { FileField } from "../page/file-field.js";
import { notReadYet, TABLE_FILE } from "../page/files.js";
import { Roles } from "./roles.js";

export const previewOf = (file, options) => upload("records/preview", file, options);

export class Table {
  #onChange;
  #roles;
  #work = null;
  /** For each link, the field with the kind of entity that it names. */
  #kinds = new Map();

  /** `onChange` hears of a new file, reading or role, and `onSeveral` of several files at once. */
  constructor(onChange, onSeveral) {
    this.#onChange = onChange;
    this.#roles = new Roles(byId("roles"), () => this.#show());
    this.field = new FileField(byId("table-file"), TABLE_FILE, () => this.#read(), onSeveral);
  }

  /** Take a file, or with null none. Its `preview` may be known already. */
  set(file, preview) {
    this.field.set(file);
    return this.#read(preview);
  }

  /** The columns that are attributes, as a graph has them. */
  get columns() {
    const names = this.#roles.of(undefined);
    return this.field.result.columns.filter(({ name }) => names.includes(name));
  }

  /** Null if no column is the label. */
  get classes() {
    const [label] = this.#roles.of("label");
    return this.field.result?.columns.find(({ name }) => name === label)?.classes ?? null;
  }

  /** The fields of an upload, once the file is read. A backtest needs the table `labelled`. */
  async fields({ labelled = false } = {}) {
    for (let work; work !== this.#work; ) await (work = this.#work);
    const { file, result, options } = this.field;
    if (!result) throw notReadYet(file);
    const roles = this.#roles;
    const advice = roles.askFor() ?? (labelled && !this.classes && roles.askFor("label"));
    if (advice) {
      byId("roles").scrollIntoView({ block: "nearest" });
      throw new Problem(advice);
    }
    const link = (name) => [name, this.#kinds.get(name).value.trim()].filter(Boolean).join("=");
    const skipped = roles.of("skip").map((name) => `${name}=skip`);
    return {
      ...options,
      kinds: [options.kinds, ...skipped].filter(Boolean).join(","),
      links: roles.of("links").map(link),
      time: roles.of("time"),
      id: roles.of("id"),
      label: roles.of("label"),
      label_time: roles.of("label_time"),
      delay: byId("delay").disabled ? "" : byId("delay").value.trim(),
    };
  }

  /** The reply to an upload of the table. A refusal brings out the options that can settle it. */
  async send(path, fields, manner) {
    try {
      return await upload(path, this.field.file, fields, { ...manner, patient: true });
    } catch (error) {
      this.field.ask(error.options ?? []);
      throw error;
    }
  }

  #read(preview) {
    clearError();
    const { field } = this;
    const reading = field.file && field.load(preview ?? previewOf(field.file, field.options));
    this.#show();
    return (this.#work = Promise.resolve(reading).then(() => {
      if (field.result) this.#roles.show(field.result);
      this.#show();
    }));
  }

  #show() {
    const { result } = this.field;
    const links = result ? this.#roles.of("links") : [];
    const suggested = new Map(Object.entries(result?.suggested?.links ?? {}));
    for (const name of links.filter((each) => !this.#kinds.has(each))) {
      const value = suggested.get(name) === name ? "" : (suggested.get(name) ?? "");
      this.#kinds.set(name, h("input", { value, placeholder: name, autocomplete: "off" }));
    }
    const kind = (name) => h("label", { className: "field" }, name, this.#kinds.get(name));
    fill(byId("link-kinds"), links.map(kind));
    byId("roles").hidden = !result;
    const delayed = Boolean(this.classes) && this.#roles.of("label_time").length === 0;
    byId("delay").disabled = byId("delay").parentElement.hidden = !delayed;
    this.#onChange();
  }
}
