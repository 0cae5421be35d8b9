// Talking to the server. Answers go out at once and in order, and are kept until it has them.

const RETRY_MS = 1000;

export class Refusal extends Error {}

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, keepalive: true };
  const response = await fetch(path, body ? { ...post, body: JSON.stringify(body) } : {});
  if (response.ok) return response.json();
  const { error = response.statusText } = await response.json().catch(() => ({}));
  throw response.status < 500 ? new Refusal(error) : new Error(error);
}

export class Outbox {
  #steps = [];
  #sent = 0;
  #sending = null;
  failing = false;

  // `saved` gets the server's state once nothing is left to send, and `failed` each error.
  constructor(saved, failed) {
    Object.assign(this, { saved, failed });
    addEventListener("pagehide", () => {
      const steps = this.#steps.splice(this.#sent);
      if (steps.length) ask("answers", { review: this.review, steps });
    });
    addEventListener("beforeunload", (event) => this.failing && event.preventDefault());
  }

  get busy() {
    return this.#sending !== null;
  }

  send(step) {
    this.#steps.push(step);
    this.#sending ??= this.#drain();
  }

  async emptied() {
    while (this.#sending) await this.#sending;
  }

  async #drain() {
    const changed = [];
    let state;
    while ((this.#sent = this.#steps.length)) {
      try {
        state = await ask("answers", { review: this.review, steps: this.#steps });
        changed.push(...state.changed);
        this.#steps.splice(0, this.#sent);
        this.failing = false;
      } catch (error) {
        this.#sent = 0;
        this.failing = true;
        this.failed(error);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    this.#sending = null;
    if (state) this.saved({ ...state, changed });
  }
}
