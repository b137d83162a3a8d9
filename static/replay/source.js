/** Where rendered pieces come from: the server, or an exported file. */

import { fold } from "./matching.js";
import { unpack } from "./packed.js";
import { read } from "./requests.js";

/**
 * @typedef {[seq: number, id: string, text: string, cols: number, rows: number]} Chunk
 * @typedef {{index: import("./recording.js").IndexColumns, lastSeq: number, version: string, comments: string,
 *   moved?: Record<number, number>}} Index
 * @typedef {{count: number, warnings: number[], comments: number[], slowRows: number[]}} Notes
 * @typedef {Index & {status: string, title: string, facts: string, warnings: string, scores?: string}} Frame
 * @typedef {{rows: number[], panels: number[]}} Wanted
 * @typedef {Record<keyof Wanted, Record<number, string>>} Pieces
 * @typedef {"open" | "lost" | "ended"} Connection
 * @typedef {{api: string, socket: string, query: Record<string, string>, status: string, language: string}} Config
 *
 * @typedef {object} Source
 * @property {() => Promise<Index>} index
 * @property {(wanted: Wanted) => Promise<Pieces>} pieces Rows and panels at first sight, each as of a seq.
 * @property {(seq: number, whole?: boolean) => Promise<string>} panel A panel with all its tabs.
 * @property {(seq: number) => Promise<string>} raw
 * @property {(row: number, after: number) => Promise<{chunks: Chunk[], next: number | null}>} terminal
 * @property {(text: string) => Promise<number[]>} find
 * @property {() => Promise<Notes>} notes
 * @property {() => Promise<string>} noteList
 * @property {(part: string) => Promise<string>} overview
 * @property {(after: number, onFrame: (frame: Frame) => void, onConnection: (state: Connection) => void) => () => void} watch
 *   Returns a function that stops watching.
 */

export class AccessEnded extends Error {}

const ACCESS_ENDED = 4404;

/**
 * @param {Config} config
 * @returns {Source}
 */
export function serverSource(config) {
  /** @param {Record<string, unknown>} query */
  const search = (query) =>
    new URLSearchParams(Object.entries({ ...config.query, ...query }).map(([name, value]) => [name, String(value)]));

  /**
   * @param {string} route
   * @param {Record<string, unknown>} query
   */
  async function text(route, query = {}) {
    const reply = await read(`${config.api}player/${route}?${search(query)}`.replace(/\?$/, ""));
    if (reply.ok) return reply.text;
    // One event can be missing, as when a clip has been cut shorter, while the link still works.
    if (reply.status === 404 && "at" in query) await text("pieces");
    else if (reply.status === 401 || reply.status === 404) throw new AccessEnded();
    throw new Error(`${route} answered ${reply.status}`);
  }

  /** @type {(route: string, query?: Record<string, unknown>) => Promise<any>} */
  const json = async (route, query) => JSON.parse(await text(route, query));

  return {
    async index() {
      const { packed, ...loaded } = await json("index");
      if (packed) loaded.index.unpacked = await unpack(packed, loaded.lastSeq);
      return loaded;
    },
    pieces: (wanted) => json("pieces", wanted),
    panel: async (at, whole = false) => (await json("panel", { at, whole })).html,
    raw: (at) => text("raw", { at }),
    terminal: (row, after) => json("terminal", { row, after }),
    find: (q) => json("find", { q }),
    notes: () => json("notes"),
    noteList: async () => (await json("notes", { list: 1 })).html,
    overview: async (part) => (await json("overview", { part })).html,
    watch(after, onFrame, onConnection) {
      let failures = 0;
      let isStopped = false;
      /** @type {WebSocket} */
      let socket;
      const connect = () => {
        if (isStopped) return;
        const query = search({ after, view: "player", lang: config.language });
        socket = new WebSocket(`${location.origin.replace("http", "ws")}${config.socket}?${query}`);
        socket.onmessage = ({ data }) => {
          const frame = JSON.parse(data);
          [after, failures] = [frame.lastSeq, 0];
          onConnection("open");
          onFrame(frame);
        };
        socket.onclose = async ({ code }) => {
          if (isStopped) return;
          if (code === ACCESS_ENDED) return onConnection("ended");
          onConnection("lost");
          // A refused handshake looks like any lost connection, so ask over HTTP which it was.
          const refusal = failures > 0 && (await text("pieces").catch((error) => error));
          if (refusal instanceof AccessEnded) return onConnection("ended");
          setTimeout(connect, Math.min(250 * 2 ** failures++, 5000) * (1 + Math.random() / 2));
        };
      };
      connect();
      return () => {
        isStopped = true;
        socket.close();
      };
    },
  };
}

/**
 * @param {{index: Index, notes: Notes, noteList: string, states: Record<number, [row: string, panel: string, raw: string]>,
 *   terminals: Record<number, Chunk[]>, words: Record<number, string>, files: Record<string, string>,
 *   overview: Record<string, string>}} data
 * @returns {Source}
 */
export function embeddedSource(data) {
  const withFiles = (html = "") =>
    html.replace(/"embedded:([0-9a-f]{64})"/g, (_, digest) => `"${data.files[digest] ?? "data:,"}"`);
  /** @type {(seqs: number[], part: number) => Record<number, string>} */
  const stored = (seqs, part) => Object.fromEntries(seqs.map((seq) => [seq, withFiles(data.states[seq]?.[part])]));
  return {
    index: async () => data.index,
    pieces: async ({ rows, panels }) => ({ rows: stored(rows, 0), panels: stored(panels, 1) }),
    panel: async (seq) => withFiles(data.states[seq]?.[1]),
    raw: async (seq) => data.states[seq]?.[2] ?? "",
    terminal: async (row, after) => ({
      chunks: (data.terminals[row] ?? []).filter(([seq]) => seq > after),
      next: null,
    }),
    async find(text) {
      const phrase = fold(text);
      return data.index.index.seq.filter((seq) => data.words[seq]?.includes(phrase));
    },
    notes: async () => data.notes,
    noteList: async () => data.noteList,
    overview: async (part) => data.overview[part] ?? "",
    watch: () => () => {},
  };
}
