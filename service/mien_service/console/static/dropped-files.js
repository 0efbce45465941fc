// The files of a dropped or chosen folder, by their paths.

export const chosenFiles = (files) =>
  new Map(files.map((file) => [file.webkitRelativePath || file.name, file]));

/** Call it during the drop event, after which the browser empties the transfer. */
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (entries.length === 0) return chosenFiles([...transfer.files]);
  const files = new Map();
  for (const entry of entries) await collect(entry, files);
  return files;
}

async function collect(entry, files) {
  if (entry.isFile)
    return files.set(
      entry.fullPath.slice(1),
      await new Promise((...settle) => entry.file(...settle)),
    );
  const reader = entry.createReader();
  // A reader gives a folder's entries some at a time, and then none.
  while (true) {
    const children = await new Promise((...settle) => reader.readEntries(...settle));
    if (children.length === 0) return;
    await Promise.all(children.map((child) => collect(child, files)));
  }
}

/** One member of a zip, from the place that the service found it at. */
export async function unzipped(zip, { start, end, deflated }) {
  const part = zip.slice(start, end);
  return deflated
    ? new Response(part.stream().pipeThrough(new DecompressionStream("deflate-raw"))).blob()
    : part;
}
