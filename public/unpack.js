// Offers fetchPacked to the page and the workers. It fetches and unpacks a file that scripts/pack wrote.
{
  const SILENCE_SECONDS = 30;
  const SLICE_BYTES = 1 << 19;
  const MOST_BYTES = 1 << 27;
  const HEADER_BYTES = 13;

  const damaged = () => new Error("the download is damaged or was cut short");

  async function download(url) {
    const stop = new AbortController();
    const watch = () => setTimeout(() => stop.abort(), SILENCE_SECONDS * 1000);
    let timer = watch();
    try {
      const response = await fetch(url, { signal: stop.signal });
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      const [reader, chunks] = [response.body.getReader(), []];
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        chunks.push(read.value);
        clearTimeout(timer);
        timer = watch();
      }
      const bytes = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
      let at = 0;
      for (const chunk of chunks) {
        bytes.set(chunk, at);
        at += chunk.length;
      }
      return bytes;
    } catch (error) {
      if (stop.signal.aborted) throw new Error(`the server sent nothing for ${SILENCE_SECONDS} seconds`);
      throw error instanceof TypeError ? new Error("the download failed") : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** LZMA's range decoder. A model is an array of the chances, out of 2048, that a bit is 0. */
  class Bits {
    constructor(input) {
      this.input = input;
      this.at = HEADER_BYTES + 5;
      // The range and the code. As plain fields, numbers this large would be boxed.
      this.coder = Uint32Array.of(0xffffffff, new DataView(input.buffer).getUint32(HEADER_BYTES + 1));
    }

    refill() {
      if (this.coder[0] < 1 << 24) {
        this.coder[0] <<= 8;
        this.coder[1] = (this.coder[1] << 8) | this.input[this.at++];
      }
    }

    bit(model, index) {
      const coder = this.coder;
      const chance = model[index];
      const bound = Math.imul(coder[0] >>> 11, chance) >>> 0;
      const bit = coder[1] < bound ? 0 : 1;
      if (bit) {
        coder[0] -= bound;
        coder[1] -= bound;
        model[index] = chance - (chance >> 5);
      } else {
        coder[0] = bound;
        model[index] = chance + ((2048 - chance) >> 5);
      }
      this.refill();
      return bit;
    }

    highFirst(model, base, count) {
      let node = 1;
      for (let done = 0; done < count; done++) node = (node << 1) | this.bit(model, base + node);
      return node - (1 << count);
    }

    lowFirst(model, base, count) {
      let value = 0;
      for (let done = 0, node = 1; done < count; done++) {
        const bit = this.bit(model, base + node);
        node = (node << 1) | bit;
        value |= bit << done;
      }
      return value;
    }

    unmodelled(count) {
      let value = 0;
      for (let done = 0; done < count; done++) {
        this.coder[0] >>>= 1;
        const bit = this.coder[1] < this.coder[0] ? 0 : 1;
        if (bit) this.coder[1] -= this.coder[0];
        value = (value << 1) | bit;
        this.refill();
      }
      return value;
    }

    /** A whole stream leaves no input and a code of 0. Damage anywhere upsets that, so it serves as the checksum. */
    endsCleanly() {
      return this.at === this.input.length && this.coder[1] === 0;
    }
  }

  /** Decodes the .lzma format, if its header gives the size, and lp and pb are 0. */
  class Lzma {
    constructor(input) {
      const size = input.length < HEADER_BYTES + 5 ? Infinity : new DataView(input.buffer).getUint32(5, true);
      this.contextBits = input[0];
      if (size > MOST_BYTES || this.contextBits > 8) throw damaged();
      this.bits = new Bits(input);
      this.output = new Uint8Array(size);
      this.at = 0;
      // Which kinds of packet came last. Under 7, the very last was a literal.
      this.state = 0;
      // The last four distances, each less 1.
      this.recent = new Int32Array(4);

      const model = (length) => new Uint16Array(length).fill(1024);
      this.literals = model(0x300 << this.contextBits);
      this.isCopy = model(12);
      this.isRepeat = model(12);
      this.isOlder = model(3 * 12);
      this.isLong = model(12);
      this.newLengths = model(2 + 8 + 8 + 256);
      this.repeatLengths = model(2 + 8 + 8 + 256);
      this.slots = model(4 * 64);
      this.nearBits = model(128);
      this.farBits = model(16);
    }

    literal() {
      const { bits, output, at, state } = this;
      const base = 0x300 * ((at ? output[at - 1] : 0) >> (8 - this.contextBits));
      let node = 1;
      if (state >= 7) {
        // The byte that the last copy stopped at is a context for as long as its bits agree.
        for (let next = output[at - this.recent[0] - 1]; node < 256; next <<= 1) {
          const expected = (next >> 7) & 1;
          const bit = bits.bit(this.literals, base + ((1 + expected) << 8) + node);
          node = (node << 1) | bit;
          if (bit !== expected) break;
        }
      }
      while (node < 256) node = (node << 1) | bits.bit(this.literals, base + node);
      output[this.at++] = node;
      this.state = state < 4 ? 0 : state - (state < 10 ? 3 : 6);
    }

    length(model) {
      if (!this.bits.bit(model, 0)) return 2 + this.bits.highFirst(model, 2, 3);
      if (!this.bits.bit(model, 1)) return 10 + this.bits.highFirst(model, 10, 3);
      return 18 + this.bits.highFirst(model, 18, 8);
    }

    distance(length) {
      const slot = this.bits.highFirst(this.slots, 64 * Math.min(length - 2, 3), 6);
      if (slot < 4) return slot;
      const count = (slot >> 1) - 1;
      const least = (2 | (slot & 1)) << count;
      if (slot < 14) return least + this.bits.lowFirst(this.nearBits, least - slot, count);
      return least + (this.bits.unmodelled(count - 4) << 4) + this.bits.lowFirst(this.farBits, 0, 4);
    }

    /** Puts a distance first, in place of the one of this age. */
    remember(distance, age) {
      for (; age > 0; age--) this.recent[age] = this.recent[age - 1];
      this.recent[0] = distance;
    }

    copy() {
      const { bits, output, state } = this;
      let length;
      if (bits.bit(this.isRepeat, state)) {
        let age = 0;
        while (age < 3 && bits.bit(this.isOlder, 12 * age + state)) age++;
        length = age > 0 || bits.bit(this.isLong, state) ? this.length(this.repeatLengths) : 1;
        this.remember(this.recent[age], age);
        this.state = state >= 7 ? 11 : length > 1 ? 8 : 9;
      } else {
        length = this.length(this.newLengths);
        this.remember(this.distance(length), 3);
        this.state = state >= 7 ? 10 : 7;
      }
      const back = this.recent[0] + 1;
      const end = this.at + length;
      if (back < 1 || back > this.at || end > output.length) throw damaged();
      for (let at = this.at; at < end; at++) output[at] = output[at - back];
      this.at = end;
    }

    /** Whether there is more to do. */
    decodeSlice() {
      const end = Math.min(this.at + SLICE_BYTES, this.output.length);
      while (this.at < end) {
        if (this.bits.bit(this.isCopy, this.state)) this.copy();
        else this.literal();
      }
      if (this.at < this.output.length) return true;
      if (!this.bits.endsCleanly()) throw damaged();
      return false;
    }
  }

  // Not a timer, which a tab in the background would hold back for a second.
  const nextTask = () =>
    new Promise((resolve) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => resolve(port1.close());
      port2.postMessage(null);
    });

  self.fetchPacked = async (url) => {
    const lzma = new Lzma(await download(url));
    while (lzma.decodeSlice()) await nextTask();
    return lzma.output;
  };
}
