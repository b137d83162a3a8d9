/** An index of these events, each a timestamp or the fields in which it differs from a plain message. */
export function columns(events, firstSeq = 1) {
  const full = events.map((event, index) => {
    const seq = firstSeq + index;
    const given = typeof event === "number" ? { timestamp: event } : event;
    return { timestamp: seq, seq, row: seq, lane: 0, kind: "assistant", phase: "", folded: false, ...given };
  });
  return Object.fromEntries(Object.keys(full[0]).map((name) => [name, full.map((event) => event[name])]));
}
