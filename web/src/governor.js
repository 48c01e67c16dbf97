// Decides how far to thin the particles of a scene that is too heavy for the device.

/** Frames a second. Streams and phones that save power run at 30, and are left alone. */
const TOO_SLOW = 20;
const EASY = 50;
/** Fewer particles than this are not what makes a device slow. */
const FEWEST_THINNED = 50000;
/** A change joins the scene anew, so it takes this many measurements in a row. */
const SLOW_MEASUREMENTS = 2;
const EASY_MEASUREMENTS = 5;

export class Governor {
  /** About one particle in 2 to this power is shown. */
  halvings = 0;
  #slow = 0;
  #easy = 0;
  /** It doubles whenever bringing particles back may have been a mistake. */
  #easyNeeded = EASY_MEASUREMENTS / 2;

  /** @param {number} frameRate @param {number} shown How many particles. */
  observe(frameRate, shown) {
    this.#slow = frameRate < TOO_SLOW && shown >= FEWEST_THINNED ? this.#slow + 1 : 0;
    this.#easy = frameRate > EASY ? this.#easy + 1 : 0;
    if (this.#slow >= SLOW_MEASUREMENTS) {
      this.halvings += 1 + Math.floor(Math.log2(Math.min(TOO_SLOW / frameRate, shown / FEWEST_THINNED)));
      this.#easyNeeded *= 2;
      this.#slow = 0;
    } else if (this.halvings && (this.#easy >= this.#easyNeeded || shown < FEWEST_THINNED / 4)) {
      this.halvings--;
      this.#easy = 0;
    }
  }
}
