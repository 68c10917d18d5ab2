// The chosen state: its counts, its estimated probabilities beside the true ones, and its Bellman equation.

const FOLLOW = "follow";
const MAX_ROWS = 12; // of outcomes, and of terms in the equation

class Inspector {
  constructor(player, element) {
    this.player = player;
    this.scene = player.scene;
    this.part = (name) => element.querySelector(`.${name}`);
    this.action = null; // the one that was clicked; otherwise it follows the policy
    this.part("choose-state").addEventListener("change", ({ target }) => {
      player.choose(target.value === FOLLOW ? FOLLOW : Number(target.value));
    });
    const tracks = this.part("choose-track");
    tracks.append(...player.tracks.map((track, place) => new Option(track.name, place)));
    tracks.addEventListener("change", () => player.choose(player.choice, player.tracks[tracks.value]));
    // Playing redraws the table under the pointer, which would swallow a click.
    for (const type of ["pointerdown", "click"]) {
      this.part("actions").addEventListener(type, (event) => this.chooseAction(event.target.closest("tr")));
    }
  }

  chooseAction(row) {
    const button = row?.querySelector("button");
    if (!button) return;
    this.action = Number(button.value);
    this.show();
  }

  /** While the truth is hidden, the list has only the states seen so far. */
  listStates() {
    const { names, track } = this.player;
    const isListed = (state) =>
      names.opaque ? track.hasSeen(state) : !["wall", "restart"].includes(KINDS[this.scene.kinds[state]]);
    const states = names.sorted("states", [...this.scene.kinds.keys()].filter(isListed));
    const key = `${names.opaque} ${states}`;
    if (key === this.listed) return;
    this.listed = key;
    const follow = track.isPlanner ? [] : [new Option("follow the agent", FOLLOW)];
    this.part("choose-state").replaceChildren(...follow, ...states.map((state) => new Option(names.state(state), state)));
  }

  show() {
    const { state, track, tracks, choice } = this.player;
    this.listStates();
    this.part("choose-state").value = choice;
    this.part("choose-track").value = tracks.indexOf(track);
    const isKnown = track.hasSeen(state) || !this.player.names.opaque;
    const hasActions = isKnown && KINDS[this.scene.kinds[state]] === "ordinary";
    this.part("summary").replaceChildren(...(isKnown ? this.summary(state, hasActions) : ["It is not seen yet."]));
    for (const name of ["actions", "outcomes", "equation"]) this.part(name).hidden = !hasActions;
    if (!hasActions) return;
    const action = this.actionToShow(state);
    this.showActions(state, action);
    this.showOutcomes(state, action);
    this.showEquation(state, action);
  }

  actionToShow(state) {
    const { track, names, choice } = this.player;
    const latest = choice === FOLLOW ? track.frames.action[track.now] : NONE;
    const offered = [...this.scene.actions.keys()].filter((action) => this.scene.q[state][action] !== null);
    const wanted = [this.action, latest, track.action(state)];
    const tried = offered.filter((action) => track.tries(state, action) > 0);
    const best = names.opaque ? NONE : this.scene.policy[state];
    return [...wanted, ...tried, best, ...names.sorted("actions", offered)].find((action) => offered.includes(action));
  }

  summary(state, hasActions) {
    const { track, names, labels, choice } = this.player;
    const parts = choice === FOLLOW ? [html("bdi", {}, names.state(state)), ". "] : [];
    if (!track.isPlanner && !names.opaque) parts.push(`The agent sees it as ${labels.states[state]}. `);
    if (!hasActions) return [...parts, "Episodes end here, so V = 0."];
    if (!track.isPlanner) parts.push(`It has had ${plural(track.get("visits", state) ?? 0, "visit")}. `);
    if (track.hasValues) parts.push(html("b", { class: "value" }, `V = ${this.number(track.get("values", state))}`), " ");
    if (!names.opaque) parts.push(html("span", { class: "true" }, `true V = ${this.number(this.scene.values[state])}`));
    return parts;
  }

  showActions(state, shown) {
    const { track, names } = this.player;
    const table = this.part("actions");
    const hadFocus = table.contains(document.activeElement) ? document.activeElement.value : null;
    const figure = (heading, className, numbers) => ({
      heading,
      className: `number ${className}`,
      cell: (action) => this.number(numbers?.[action]),
    });
    const button = (action) =>
      html("button", { type: "button", value: action, "aria-pressed": action === shown }, names.actionIn(state, action));
    const mark = track.hasValues ? "policy" : "usual";
    const policyMark = (action) => (action === track.action(state) ? html("span", { class: "tag" }, mark) : "");
    const columns = [
      { heading: "Action", cell: (action) => html("span", {}, button(action), policyMark(action)) },
      !track.isPlanner && { heading: "Tries", className: "number tries", cell: (a) => count(track.tries(state, a)) },
      track.hasQ && figure("Its own Q", "own-q", track.get("q", state)),
      track.hasValues && figure(track.hasQ ? "Backup" : "Q", "backup", track.get("backups", state)),
      !names.opaque && figure("True Q", "true", this.scene.q[state]),
    ];
    const offered = [...this.scene.actions.keys()].filter((action) => this.scene.q[state][action] !== null);
    fillTable(table, columns, names.sorted("actions", offered), (action) => (action === shown ? "current" : ""));
    if (hadFocus !== null) table.querySelector(`button[value="${hadFocus}"]`)?.focus({ preventScroll: true });
  }

  showOutcomes(state, action) {
    const { track, names } = this.player;
    const seen = track.outcomes(state, action);
    const truths = names.opaque ? [] : trueOutcomes(this.scene, state, action);
    const seenAs = (truth) => seen.find((o) => o.successor === truth.successor && o.terminated === truth.terminated);
    const rows = names.opaque
      ? likeliest(seen).map((outcome) => ({ ...outcome, seen: outcome }))
      : likeliest(truths).map((truth) => ({ ...truth, seen: seenAs(truth) }));
    const share = (probability) =>
      html("span", { class: "share", style: `--share: ${probability ?? 0}` }, fixed(probability, 2));
    const estimate = (row) => share(row.seen?.probability ?? (seen.length ? 0 : null));
    const columns = [
      { heading: `After ${names.action(action)}`, cell: (row) => names.state(row.successor) },
      !track.isPlanner && { heading: "Count", className: "number count", cell: (row) => count(row.seen?.times ?? 0) },
      !track.isPlanner && { heading: "Est. p", className: "number estimate", cell: estimate },
      !names.opaque && { heading: "True p", className: "number true", cell: (row) => share(row.probability) },
    ];
    fillTable(this.part("outcomes"), columns, rows);
    const more = (names.opaque ? seen : truths).length - rows.length;
    if (more) this.part("outcomes").createCaption().append(`and ${plural(more, "less likely outcome")}`);
  }

  /** With the agent's own numbers or, if it reports no values, with the true ones. */
  showEquation(state, action) {
    const { track, names } = this.player;
    const isOwn = track.hasValues;
    const outcomes = isOwn ? track.outcomes(state, action) : trueOutcomes(this.scene, state, action);
    const result = (isOwn ? track.get("backups", state) : this.scene.q[state])?.[action];
    const nextValue = (s) => (isOwn ? (track.get("values", s) ?? 0) : this.scene.nextValues[s]);
    const term = ({ probability, reward, successor, terminated }) => {
      const future = terminated ? "" : ` + ${short(this.scene.discount, 4)} × ${this.number(nextValue(successor))}`;
      return `${fixed(probability, 3)} × (${short(reward)}${future})`;
    };
    const terms = likeliest(outcomes).map((outcome, place) => html("div", {}, `${place ? "+" : "="} ${term(outcome)}`));
    if (outcomes.length > terms.length) terms.push(html("div", {}, "+ …"));
    const last = outcomes.length ? html("b", {}, `= ${this.number(result)}`) : "The action has not been tried here yet.";
    const formula = html("div", { class: "formula" }, `${isOwn ? "" : "True "}Q(s,a) = Σ p(s′|s,a) [r + γ V(s′)]`);
    this.part("equation").replaceChildren(formula, ...terms, last);
    this.part("equation").hidden = !isOwn && names.opaque;
  }

  number(value) {
    return fixed(value, this.scene.decimals);
  }
}

function likeliest(outcomes) {
  return [...outcomes].sort((a, b) => b.probability - a.probability).slice(0, MAX_ROWS);
}
