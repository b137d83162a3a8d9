import assert from "node:assert/strict";
import { test } from "node:test";
import { ReplayEngine } from "../../static/replay/engine.js";
import { Recording } from "../../static/replay/recording.js";
import { columns } from "./columns.js";

class FakeTimer {
  time = 0;
  calls = new Set();
  lateness = 0;
  now = () => this.time;

  after(callback, ms) {
    const call = { callback, at: this.time + ms + this.lateness };
    this.calls.add(call);
    return () => this.calls.delete(call);
  }

  advance(ms) {
    const end = this.time + ms;
    for (let due; (due = [...this.calls].find((call) => call.at <= end));) {
      this.calls.delete(due);
      this.time = due.at;
      due.callback();
    }
    this.time = end;
  }
}

/** Play from the start, and return when each position was reached. */
function timesOf(events, options = {}, lateness = 0) {
  const timer = Object.assign(new FakeTimer(), { lateness });
  const engine = new ReplayEngine(timer);
  const times = {};
  engine.load(columns(events));
  engine.configure(options);
  engine.onChange((change) => change === "tick" && (times[engine.position] = timer.time));
  engine.play();
  timer.advance(1e9);
  assert.equal(engine.playing, false);
  return times;
}

function loaded(events) {
  const timer = new FakeTimer();
  const engine = new ReplayEngine(timer);
  engine.load(columns(events));
  return { engine, timer };
}

const call = (timestamp, row, phase) => ({ timestamp, row, phase, kind: "terminal" });

test("a wait is the real gap, held between 50 ms and 3 s", () => {
  assert.deepEqual(timesOf([0, 1000, 1001, 61_001]), { 1: 1000, 2: 1050, 3: 4050 });
});

test("speed divides the gap before it is held", () => {
  assert.deepEqual(timesOf([0, 1000, 1100, 61_100], { speed: 4 }), { 1: 250, 2: 300, 3: 3300 });
});

test("real time keeps long gaps", () => {
  assert.deepEqual(timesOf([0, 60_000], { realTime: true }), { 1: 60_000 });
});

test("terminal output keeps its rhythm, a frame at a time", () => {
  const chunks = [20, 40, 41, 42, 500].map((time) => call(time, 1, "chunk"));
  assert.deepEqual(timesOf([call(0, 1, "running"), ...chunks]), { 1: 20, 2: 40, 4: 42, 5: 500 });
});

test("folded events take no time of their own", () => {
  assert.deepEqual(timesOf([0, { timestamp: 10, folded: true }, 1000]), { 2: 1000 });
});

test("late timers do not add up", () => {
  assert.deepEqual(timesOf([0, 1000, 2000, 3000], {}, 30), { 1: 1030, 2: 2030, 3: 3030 });
});

test("pausing stops the clock, and seeking while playing restarts the wait", () => {
  const { engine, timer } = loaded([0, 1000, 2000, 3000]);
  engine.play();
  timer.advance(1500);
  engine.pause();
  timer.advance(9000);
  assert.equal(engine.position, 1);
  engine.play();
  timer.advance(900);
  engine.seekTo(0);
  timer.advance(900);
  assert.equal(engine.position, 0);
  timer.advance(100);
  assert.equal(engine.position, 1);
});

test("a follower moves on with new events, and a paused viewer stays", () => {
  const { engine } = loaded([0, 10]);
  engine.load(columns([20], 3));
  assert.equal(engine.position, 2);
  engine.pause();
  engine.load(columns([30], 4));
  assert.equal(engine.position, 2);
});

test("a late event moves the order but not the viewer", () => {
  const { engine } = loaded([0, 20, 30]);
  engine.seekTo(1);
  engine.load(columns([10], 4));
  assert.deepEqual([...engine.recording.events.seq], [1, 4, 2, 3]);
  assert.equal(engine.position, 2);
});

test("stepping visits each row once, complete, in both directions", () => {
  const { engine } = loaded([
    0,
    call(1, 20, "running"),
    call(2, 30, "running"),
    call(3, 30, "error"),
    call(4, 20, "success"),
    5,
  ]);
  const walk = (direction) => Array.from({ length: 4 }, () => engine.step(direction) && engine.position);
  assert.deepEqual(walk(-1), [4, 3, 0, false]);
  assert.deepEqual(walk(1), [3, 4, 5, false]);
});

test("events that arrive one by one, in any order, give the same rows as loading them whole", () => {
  let seed = 7;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  for (let round = 0; round < 50; round++) {
    const events = Array.from({ length: 30 }, () =>
      call(random(40), 1 + random(6), ["running", "chunk", "error"][random(3)]),
    );
    const live = new ReplayEngine(new FakeTimer());
    events.forEach((event, index) => live.load(columns([event], index + 1)));
    assert.deepEqual(live.recording, loaded(events).engine.recording);
  }
});

test("another index keeps the playhead on its event, or on the nearest before it", () => {
  const { engine } = loaded([0, 100, 200, 300]);
  const seq = () => engine.recording.events.seq[engine.position];
  engine.seekTo(2);
  engine.replace(columns([100, 200, 300], 2));
  assert.equal(seq(), 3);
  engine.replace(columns([0, 100]));
  assert.equal(seq(), 2);
  assert.equal(engine.recording.positionOf(3), undefined);
  engine.replace(columns([200, 300], 3));
  assert.equal(seq(), 3);
  engine.follow();
  engine.replace(columns([0, 100, 200, 300, 400]));
  assert.equal(seq(), 5);
});

test("a step that becomes a heading gives up its number, and gets it back", () => {
  const recording = new Recording();
  const step = (timestamp, row, phase) => ({ timestamp, row, phase, kind: "terminal" });
  const numbers = () => recording.order.map((row) => recording.rows.number[row]);
  recording.add(columns([step(1, 10, "running")]));
  assert.deepEqual(numbers(), [1]);
  recording.add({ ...columns([step(1, 10, "running"), { ...step(2, 11, "success"), lane: 10 }], 2), headings: [10] });
  assert.deepEqual(numbers(), [0, 1]);
  assert.equal(recording.agentLaneOf(recording.order[1]), 0);
  recording.add(columns([step(3, 10, "error")], 4));
  assert.deepEqual(numbers(), [1, 2]);
});

test("a live run can be paused, and goes on from where it was", () => {
  const { engine, timer } = loaded([0, 100]);
  engine.configure({ live: true });
  assert.equal(engine.moving, true);
  engine.toggle();
  engine.toggle();
  assert.deepEqual([engine.position, engine.following], [1, true]);
  engine.toggle();
  engine.load(columns([200, 300], 3));
  assert.deepEqual([engine.position, engine.moving], [1, false]);
  engine.toggle();
  timer.advance(1000);
  assert.deepEqual([engine.position, engine.following], [3, true]);
});

test("scrubbing stops only where something on show happened, and at the end", () => {
  const { engine } = loaded([{}, { folded: true }, { folded: true }, {}, { folded: true }]);
  const stops = () => [0, 1, 2, 3, 4].map((at) => engine.shownAt(at));
  assert.deepEqual(stops(), [0, 0, 0, 3, 4]);
  engine.configure({ showFolded: true });
  assert.deepEqual(stops(), [0, 1, 2, 3, 4]);
});
