/** A number with up to `most` decimals, and trailing zeros as far as `least`. */
export function number(value, most = 0, least = 0) {
  const digits = { maximumFractionDigits: most, minimumFractionDigits: least };
  return value.toLocaleString("en", { ...digits, signDisplay: "negative" }).replace("-", "−");
}

const decimalsFor = (value) => (Math.abs(value) < 100 ? 1 : 0);

/** A count of mistakes, which need not be whole. */
export const amount = (value) => number(value, decimalsFor(value));

/** The same, rounded up, so that a bound stays one. */
export function atMost(value) {
  const scale = 10 ** decimalsFor(value);
  return amount(Math.ceil(value * scale) / scale);
}

/** An amount of money or a cost: whole, or with two decimals. */
export const money = (value) => number(value, 2, Number.isInteger(value) ? 0 : 2);

/** A time of the API's: a date in UTC, without the parts that are zero, or a plain number. */
export function moment(time) {
  if (typeof time === "number") return String(time);
  const [day, clock] = new Date(time).toISOString().slice(0, 19).split("T");
  return clock === "00:00:00" ? day : `${day} ${clock}`;
}

export const percent = (share, decimals = 0) => `${number(100 * share, decimals)}%`;

export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;

/** At most so many letters. Ids and classes often share their start, so the middle is what goes. */
export function shortened(text, most) {
  const letters = [...text];
  if (letters.length <= most) return text;
  const head = Math.floor(most / 3);
  return `${letters.slice(0, head).join("")}…${letters.slice(head + 1 - most).join("")}`;
}
