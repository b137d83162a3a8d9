/** Keeps the screen in step with the clock. */

import { Address } from "./address.js";
import { showControls, showTimers } from "./controls.js";
import { closeUnlessForm, refreshDialogComments, reloadDialog } from "./dialog.js";
import { element } from "./dom.js";
import { ReplayEngine } from "./engine.js";
import { Find } from "./find.js";
import { Loader } from "./loader.js";
import { Notes } from "./notes.js";
import { Overview } from "./overview.js";
import { Panel } from "./panel.js";
import { clearProblem, offerLogin, showNotice, showProblem } from "./problems.js";
import { distrustPendingReads, pause, RETRY_MS } from "./requests.js";
import { showScores } from "./scores.js";
import { Scrubber } from "./scrubber.js";
import { AccessEnded } from "./source.js";
import { StepList } from "./step-list.js";
import { Timeline } from "./timeline.js";
import { unfoldsAt } from "./view.js";
import { showWarnings } from "./warnings.js";

const LIVE_STATUSES = ["running", "waiting"];

export class Player {
  engine = new ReplayEngine();
  /** @type {import("./source.js").Connection} */
  #connection = "open";
  #pending = { draw: false, recentre: false, reindex: false };
  #isDrawing = false;
  #hasDrawn = false;
  /** Changes on the server whenever text that was read before may now read differently. */
  #version = "";
  /** Changes on the server whenever the comments do. */
  #comments = "";
  /** From learning that the version has changed until the new index is here. Nothing is drawn meanwhile. */
  #isOutdated = false;
  #stopWatching = () => {};
  #status;
  #loader;
  #scrubber;

  /**
   * @param {import("./source.js").Source} source
   * @param {string} status
   */
  constructor(source, status) {
    const { engine } = this;
    this.source = source;
    this.#status = status;
    engine.live = LIVE_STATUSES.includes(status);
    this.address = new Address(this);
    this.#loader = new Loader(source);
    this.timeline = new Timeline(engine, this.#loader, this.redraw);
    this.panel = new Panel(engine, this.#loader, source, this.redraw);
    this.find = new Find(this);
    this.steps = new StepList(engine, this.#loader, this);
    this.#scrubber = new Scrubber(engine, this.#loader, (position) => {
      this.timeline.horizon = -1;
      engine.seekTo(engine.shownAt(position));
    });
    this.notes = new Notes(source, (notes) => {
      this.#scrubber.notes = notes;
      this.#scrubber.drawMarks();
      this.steps.markSlow(notes.slowRows);
    });
    this.overview = new Overview(this);
    engine.onChange((change) => this.#changed(change));
    setInterval(() => showTimers(engine), 500);
  }

  /** Load the session, and go where the address says. */
  async start() {
    // A long run's rows and findings, which the overview covers, would slow it down.
    await this.overview.restore();
    let loaded;
    while (!(loaded = await this.source.index().catch(this.reportRetrying))) {
      if (this.#connection === "ended") return;
      await pause(RETRY_MS);
    }
    this.engine.load(loaded.index);
    this.address.moved = loaded.moved ?? {};
    this.address.start();
    this.overview.start();
    this.#watch(loaded);
  }

  /** @param {number} position */
  jumpTo = (position) => {
    const { engine, timeline } = this;
    const row = engine.recording.rowAt(position);
    timeline.horizon = -1;
    if (row && !timeline.includes(row)) {
      if (!timeline.isInLane(row)) timeline.lane = 0;
      engine.configure({ showFolded: engine.showFolded || unfoldsAt(engine.recording, position) });
    }
    engine.pause();
    engine.seekTo(position);
  };

  /** @param {number} seq */
  jumpToSeq = (seq) => {
    const position = this.engine.recording.positionOf(seq);
    if (position !== undefined) this.jumpTo(position);
  };

  /** After a comment was added or deleted. */
  reload() {
    this.#loader.forget();
    this.notes.refresh();
    this.redraw();
    this.panel.refreshWhole().then(this.redraw, this.report);
  }

  redraw = () => {
    this.#pending.draw = true;
    if (!this.#isDrawing) this.#drawUntilCurrent();
  };

  /**
   * For what the reader asked for, and must ask for again.
   * @param {unknown} error
   */
  report = (error) => {
    this.reportRetrying(error);
    if (this.#connection !== "ended") showNotice("again");
  };

  /**
   * For what the player tries again by itself.
   * @param {unknown} error
   */
  reportRetrying = (error) => {
    if (this.#connection === "ended") return;
    const hasEnded = error instanceof AccessEnded;
    showProblem(hasEnded ? "ended" : "failed");
    if (!hasEnded) return void console.warn(error);
    this.#connection = "ended";
    this.engine.pause();
    document.body.classList.add("ended");
    this.#stopWatching();
    this.#blank();
    closeUnlessForm();
    offerLogin();
  };

  /** @param {import("./source.js").Index} loaded */
  #watch({ lastSeq, version, comments }) {
    this.#comments = comments;
    this.#version = version;
    this.#stopWatching = this.source.watch(
      lastSeq,
      (frame) => this.#received(frame),
      (state) => this.#connected(state),
    );
  }

  /** Take all recorded text off the screen and out of the caches. */
  #blank() {
    this.#isOutdated = true;
    distrustPendingReads();
    this.#loader.forget();
    this.find.forget();
    for (const part of [this.timeline, this.panel, this.steps, this.#scrubber, this.overview]) part.blank();
  }

  /** The old text goes at once, since the new may be a while in coming. */
  #versionChanged() {
    this.#stopWatching();
    this.#blank();
    const note = element("#timeline-note");
    Object.assign(note, { hidden: false, textContent: note.dataset.loading });
    reloadDialog();
    this.redraw();
  }

  /** A changed clip has other events, so the index is read again too. */
  async #loadNewVersion() {
    const { engine } = this;
    this.panel.dropTerminal();
    const loaded = await this.source.index();
    if (this.#connection === "ended") return;
    const { position } = engine;
    this.#isOutdated = false;
    engine.replace(loaded.index);
    if (engine.position !== position) {
      this.timeline.horizon = -1;
      this.#pending.recentre = true;
    }
    this.#watch(loaded);
    this.notes.refresh();
    this.find.refresh().catch(this.report);
  }

  /** @param {import("./engine.js").Change} change */
  #changed(change) {
    const { engine } = this;
    const isLoad = change === "load" || change === "reorder";
    if (change === "reorder") this.#loader.forget();
    if (engine.playing || engine.following) this.timeline.horizon = -1;
    this.#pending.reindex ||= isLoad;
    this.#pending.recentre ||= isLoad ? engine.following : change !== "state";
    this.redraw();
    this.#showControls();
  }

  /** One draw at a time. Whatever changes meanwhile is taken in by the next, so a slow network skips frames. */
  async #drawUntilCurrent() {
    this.#isDrawing = true;
    element("#stage").ariaBusy = "true";
    await Promise.resolve();
    while (this.#pending.draw && this.#connection !== "ended") {
      const work = this.#pending;
      this.#pending = { draw: false, recentre: false, reindex: false };
      try {
        await (this.#isOutdated ? this.#loadNewVersion() : this.#draw(work));
        clearProblem("failed");
      } catch (error) {
        this.reportRetrying(error);
        this.#pending = { draw: true, recentre: work.recentre || this.#pending.recentre, reindex: true };
        await pause(RETRY_MS);
      }
    }
    this.#isDrawing = false;
    element("#stage").ariaBusy = "false";
  }

  /** @param {{recentre: boolean, reindex: boolean}} work */
  async #draw({ recentre, reindex }) {
    const { engine, timeline } = this;
    if (reindex) {
      timeline.reindex();
      this.steps.reindex();
      // Left until the rows are on their way, since it takes a while for a long session.
      setTimeout(() => this.#scrubber.reindex());
      const { rows, order } = engine.recording;
      const isTerminalOnly = order.length === 1 && rows.kind[order[0]] === "terminal" && !rows.status[order[0]];
      element("#stage").classList.toggle("terminal-only", isTerminalOnly);
      element("#next-failure").hidden = !rows.status.includes("error");
    }
    const { position } = engine;
    const parts = await Promise.all([
      timeline.prepare(recentre),
      this.steps.prepare(recentre),
      this.panel.prepare(timeline.includes),
    ]);
    if (this.#isOutdated) return;
    await Promise.all(parts.map((show) => show()));
    if (this.#isOutdated) return;
    const note = element("#timeline-note");
    Object.assign(note, { hidden: engine.recording.order.length > 0, textContent: note.dataset.empty });
    element("#stage").dataset.seq = String(engine.recording.events.seq[position] ?? 0);
    showTimers(engine);
    await this.find.drawn(position).catch(this.report);
    // After the first draw, which should not wait for them.
    if (!this.#hasDrawn) this.notes.refresh();
    this.#hasDrawn = true;
    if (engine.playing) this.#loader.prefetch(engine);
  }

  #showControls() {
    showControls(this.engine, this.#connection);
    this.#scrubber.showPosition();
  }

  /** @param {import("./source.js").Frame} frame */
  #received(frame) {
    if (frame.index.seq.length || frame.status !== this.#status) {
      this.notes.refreshSoon();
      this.overview.refreshSoon();
    }
    this.#status = frame.status;
    const live = LIVE_STATUSES.includes(frame.status);
    if (live !== this.engine.live) this.engine.configure({ live });
    element("#facts").innerHTML = frame.facts;
    showWarnings(frame.warnings);
    if (frame.scores) showScores(frame.scores);
    document.title = `${(element("#title").textContent = frame.title)} · Runreel`;
    if (frame.version !== this.#version) return this.#versionChanged();
    if (frame.index.seq.length) this.engine.load(frame.index);
    else this.#showControls();
    if (frame.comments === this.#comments) return;
    this.#comments = frame.comments;
    this.reload();
    refreshDialogComments();
  }

  /** @param {import("./source.js").Connection} state */
  #connected(state) {
    if (state === "ended") return this.report(new AccessEnded());
    this.#connection = state;
    this.#showControls();
  }
}
