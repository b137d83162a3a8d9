/** Runs in a watched page, and only reads it. Describes an element, and lists the fields of its document. */
(start, { aim, position }) => {
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const isField = (element) => ["input", "textarea"].includes(element.localName);
  const isMasked = (field) =>
    field.type === "password" ||
    /password/.test(field.getAttribute("autocomplete") ?? "") ||
    (getComputedStyle(field).webkitTextSecurity ?? "none") !== "none";

  // It outlasts a change of type, and an element that is drawn anew.
  function keyOf(field) {
    const steps = [];
    for (let at = field; at; at = at.parentElement ?? at.getRootNode().host)
      steps.push([...(at.parentNode?.children ?? [])].indexOf(at));
    return `${location.host}${location.pathname} ${field.name || field.id || steps.join()}`;
  }

  function fieldsIn(root) {
    return [...root.querySelectorAll("*")].flatMap((element) =>
      isField(element) ? [element] : element.shadowRoot ? fieldsIn(element.shadowRoot) : [],
    );
  }

  function roleOf(element) {
    const byType = { submit: "button", reset: "button", image: "button", button: "button", range: "slider" };
    const byTag = { a: "link", select: "list", textarea: "textbox", img: "image", summary: "button", li: "item" };
    if (element.getAttribute("role")) return element.getAttribute("role");
    if (element.localName === "input")
      return byType[element.type] ?? (/checkbox|radio|file/.test(element.type) ? element.type : "textbox");
    if (element.isContentEditable) return "textbox";
    return /^h\d$/.test(element.localName) ? "heading" : (byTag[element.localName] ?? element.localName);
  }

  // Never what has been typed into it.
  function nameOf(element) {
    const textOf = (label) => label?.innerText?.replace(element.innerText || "\0", "");
    const ids = tidy(element.getAttribute("aria-labelledby")).split(" ");
    const holdsInput = element.matches("input, textarea, select") || element.isContentEditable;
    const names = [
      ids.map((id) => id && element.getRootNode().getElementById(id)?.innerText).join(" "),
      element.getAttribute("aria-label"),
      [...(element.labels ?? [])].map(textOf).join(" "),
      holdsInput ? roleOf(element) === "button" && element.value : (element.innerText ?? element.textContent),
      ...["alt", "placeholder", "title"].map((name) => element.getAttribute(name)),
      element.querySelector("img[alt]")?.alt,
      element.getAttribute("name"),
      element.getAttribute("id"),
    ];
    return names.map((name) => tidy(name || "")).find(Boolean) ?? "";
  }

  function aimedAt() {
    if (aim === "element") return start;
    if (aim === "nothing") return null;
    const within = (root) => (aim === "focus" ? root.activeElement : root.elementFromPoint(position.x, position.y));
    let element = within(document);
    for (let inner; element?.shadowRoot && (inner = within(element.shadowRoot)) && inner !== element; ) element = inner;
    return element;
  }

  function describe(element) {
    const field = isField(element) ? element : element.closest("label")?.control;
    const meant = field ?? element.closest("a, button, summary, [role=button], [role=link]") ?? element;
    const isPage = meant.matches("html, body") && !meant.isContentEditable;
    const box = element.getBoundingClientRect();
    const [x, y] = [box.x + (position?.x ?? box.width / 2), box.y + (position?.y ?? box.height / 2)];
    const hit = element.getRootNode().elementFromPoint(x, y);
    return {
      role: isPage ? "" : roleOf(meant),
      name: isPage ? "" : nameOf(meant).slice(0, 1000),
      hints: field ? [field.name, field.id] : [],
      key: field && isField(field) ? keyOf(field) : "",
      takesText: Boolean(field) || element.isContentEditable,
      // It has the focus and cannot take it, so the field is in a frame or a closed shadow root.
      isOpaque:
        element.matches("iframe, frame, object, embed") ||
        (!isPage && element.tabIndex < 0 && !element.hasAttribute("tabindex") && !element.isContentEditable),
      isFrame: element.matches("iframe, frame"),
      isUsable: box.width > 0 && box.height > 0 && !element.matches(":disabled"),
      isInView: element.contains(hit),
    };
  }

  const element = aimedAt();
  return {
    target: element && describe(element),
    fields: fieldsIn(document)
      .filter((field) => field.type !== "hidden" && roleOf(field) === "textbox")
      .map((field) => ({ key: keyOf(field), isMasked: isMasked(field), value: field.value })),
    size: [innerWidth, innerHeight],
  };
};
