// The nodes that this page holds, so that no other reviewer gets them.

import { postOnce, unless } from "../page/api.js";

// A claim whose reply is lost holds a node that nobody sees, so a first lease is short.
const CLAIM_SECONDS = 60;
const LEASE_SECONDS = 600;
const RENEWED_AFTER = 1 / 3;

const renewalTime = (seconds) => Date.now() + 1000 * seconds * RENEWED_AFTER;

export class Leases {
  /** Nodes that claims pass over, even once their leases have run out. */
  skipped = new Set();
  #session;
  /** From each node that is held to when its lease should be renewed. */
  #held = new Map();

  constructor(session) {
    this.#session = session;
  }

  /** Renew a lease if that is due; a computer may have slept. Gives what `take` gives. */
  async keep(node) {
    return Date.now() < this.#held.get(node) ? null : this.take(node);
  }

  /** The next node in this order, or null if there is none. */
  async claim({ find, check, since }) {
    for (;;) {
      const due = renewalTime(CLAIM_SECONDS);
      const body = { class: find, check, since, ...this.#terms(CLAIM_SECONDS) };
      const [lease] = (await this.#session.post("claim", body)).items;
      if (!lease) return null;
      this.#held.set(lease.node, due);
      if (!this.skipped.has(lease.node)) return lease.node;
      await this.take(lease.node);
    }
  }

  /** Take or renew a lease. Gives null, or the refusal if the node is labelled, held or gone. */
  async take(node, seconds = LEASE_SECONDS) {
    const due = renewalTime(seconds);
    try {
      await this.#session.post("lease", { node, ...this.#terms(seconds) });
      this.#held.set(node, due);
      return null;
    } catch (error) {
      if (error.status !== 409 && error.status !== 404) throw error;
      this.#held.delete(node);
      return error;
    }
  }

  /** Take up a node from before a reload. The old page's release may be late, so renew soon. */
  resume(node) {
    return this.take(node, CLAIM_SECONDS);
  }

  /** A label ends a lease. */
  ended(node) {
    this.#held.delete(node);
  }

  async release(node) {
    const body = { node, reviewer: this.#session.reviewer };
    await this.#session.post("release", body).catch(unless(404, 409));
    this.#held.delete(node);
  }

  async unskip() {
    for (const node of this.skipped) await this.release(node);
    this.skipped.clear();
  }

  /** As the page closes. Nobody is left to hear of a failure, and a lease runs out by itself. */
  abandon() {
    const { path, reviewer } = this.#session;
    for (const node of this.#held.keys()) {
      postOnce(`${path}/release`, { node, reviewer }, { keepalive: true }).catch(() => {});
    }
    this.#held.clear();
  }

  #terms(seconds) {
    return { seconds, reviewer: this.#session.reviewer };
  }
}
