// Ways to run asynchronous work that overlaps.

/** Wrap a task, which gets an AbortSignal first. The next run aborts it, and so does `parent`. */
export function latest(parent, task) {
  let controller;
  return (...values) => {
    controller?.abort();
    controller = new AbortController();
    return task(AbortSignal.any([parent, controller.signal]), ...values);
  };
}

/** Calls made while the task runs become one more run, so a drag never piles up requests. */
export function coalesced(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}

/** A function that runs the tasks given to it one at a time. */
export function queue() {
  let last = Promise.resolve();
  return (task) => (last = last.then(task, task));
}

export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal?.throwIfAborted();
}
