/** What a call gave or threw, as data that two runtimes can be compared on. */
export async function outcome(work) {
  try {
    return { gave: (await work()) ?? null };
  } catch (error) {
    return { threw: error.message };
  }
}
