// Offers fetchProgram, which downloads the gzipped WebAssembly and has the browser decompress it. The file is stored
// gzipped because not every static host compresses WebAssembly.
{
  const SILENCE_SECONDS = 30;
  const SLICE_BYTES = 1 << 19;

  async function download(url) {
    const stop = new AbortController();
    let timer;
    const restartTimer = () => {
      clearTimeout(timer);
      timer = setTimeout(() => stop.abort(), SILENCE_SECONDS * 1000);
    };
    const watchProgress = new TransformStream({
      transform(chunk, output) {
        restartTimer();
        output.enqueue(chunk);
      },
    });
    try {
      restartTimer();
      const response = await fetch(url, { signal: stop.signal });
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      return new Blob([await new Response(response.body.pipeThrough(watchProgress)).arrayBuffer()]);
    } catch (error) {
      if (stop.signal.aborted) throw new Error(`the server sent nothing for ${SILENCE_SECONDS} seconds`);
      throw error instanceof TypeError ? new Error("the download failed") : error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Streams a blob in small slices. Decompressing it in one piece would hold up the page for a tenth of a second. */
  function inSlices(blob) {
    let start = 0;
    return new ReadableStream(
      {
        async pull(output) {
          output.enqueue(await blob.slice(start, start + SLICE_BYTES).arrayBuffer());
          start += SLICE_BYTES;
          if (start >= blob.size) output.close();
        },
      },
      { highWaterMark: 0 },
    );
  }

  self.fetchProgram = async (url) => {
    const gzipped = await download(url);
    try {
      return await new Response(inSlices(gzipped).pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    } catch {
      throw new Error("the download is damaged or was cut short");
    }
  };
}
