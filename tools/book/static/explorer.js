// Plays an explorer. Each control gives an element and the place of its value, as Python numbers it.
(() => {
  const { make, button, menu } = cmilib;

  // Show one of some texts, in the room that the longest needs.
  function oneOf(texts) {
    const parts = texts.map((innerHTML) => make("div", { innerHTML }));
    const element = make("div", { className: "cmilib-words" }, ...parts);
    element.choose = (shown) => {
      parts.forEach((part, place) => {
        if (place === shown) part.setAttribute("role", "status");
        else part.removeAttribute("role");
      });
    };
    return element;
  }

  const controls = {
    slider({ label, names, places, start }, changed) {
      const input = make("input", { type: "range", max: places.length - 1, autocomplete: "off" });
      const readout = make("output", { ariaHidden: "true" });
      readout.style.minWidth = `${Math.max(...names.map((name) => name.length))}ch`;
      const place = () => places[input.value];
      const tell = () => {
        readout.value = input.ariaValueText = names[place()];
      };
      input.value = places.indexOf(start);
      input.ariaLabel = label;
      input.oninput = () => {
        tell();
        changed();
      };
      tell();
      return { element: make("label", {}, make("span", {}, label), input, readout), place };
    },

    choice(about, changed) {
      const [element, select] = menu(about, changed);
      return { element, place: () => select.selectedIndex };
    },

    toggle({ label, start }, changed) {
      const box = make("input", { type: "checkbox", checked: start === 1, onchange: changed });
      return { element: make("label", {}, box, label), place: () => Number(box.checked) };
    },

    sample({ label, places }, changed) {
      let seed = 0;
      const told = () => `${label} (${seed + 1} of ${places.length})`;
      const element = button(told(), () => {
        seed = (seed + 1) % places.length;
        element.textContent = told();
        changed();
      });
      return { element, place: () => seed };
    },

    predict({ label, options, right, replies }, changed) {
      let answered = false;
      const reply = oneOf(replies);
      const pick = (option) => {
        if (answered) return;
        answered = true;
        buttons[options.indexOf(right)].classList.add("mod-success");
        if (option && option !== right)
          buttons[options.indexOf(option)].classList.add("mod-danger");
        reply.choose(option === right ? 0 : option ? 2 : 1);
        changed();
      };
      const buttons = options.map((option) => button(option, () => pick(option)));
      for (const one of buttons) one.classList.add("cmilib-option");
      const asked = oneOf(["<b>Predict.</b> "]);
      asked.firstChild.append(label);
      asked.choose(0);
      reply.choose(3);
      const row = make(
        "div",
        { className: "cmilib-bar" },
        ...buttons,
        button("skip", () => pick()),
      );
      const element = make("div", { className: "cmilib-guided cmilib-predict" }, asked, row, reply);
      return { element, place: () => Number(answered), isOpen: () => !answered };
    },

    steps({ captions, start }, changed) {
      const count = captions.length - 1; // the last is what it says while a question is open
      let step = start;
      const go = (to) => {
        step = to;
        changed();
      };
      const back = button("◀ back", () => go(Math.max(step - 1, 0)));
      const next = button("", () => go((step + 1) % count));
      next.classList.add("mod-primary");
      const text = oneOf(captions);
      const row = make("div", { className: "cmilib-bar" }, back, next);
      const element = make("div", { className: "cmilib-guided cmilib-steps" }, row, text);
      const update = (waiting) => {
        next.textContent = step + 1 < count ? "next ▶" : "start again";
        text.choose(waiting ? count : step);
      };
      return { element, place: () => step, update };
    },
  };

  function saveMenu(picture, name) {
    const select = make("select", { className: "cmilib-save", ariaLabel: "Download this view" });
    select.append(new Option("save as…", ""), new Option("PNG", "png"), new Option("SVG", "svg"));
    select.onchange = async () => {
      const format = select.value;
      select.value = "";
      const href = URL.createObjectURL(await picture.file(format));
      make("a", { href, download: `${name}.${format}` }).click();
    };
    return select;
  }

  function thinning(abouts) {
    const cuts = abouts
      .filter(({ kind, places, names }) => kind === "slider" && places.length < names.length)
      .map(
        ({ label, places, names }) =>
          `${places.length} of the ${names.length} values of “${label}”`,
      );
    const words = `This recording has ${cuts.join(", and ")}. The notebook has them all.`;
    return cuts.length ? [make("p", { className: "cmilib-note" }, words)] : [];
  }

  cmilib.players.explorer = (panel, about, still) => {
    const picture = new cmilib.Picture(about, still);
    let frames;
    let wasWaiting;
    const all = about.controls.map((one) => ({ ...one, ...controls[one.kind](one, changed) }));
    const of = (test) => all.filter(({ kind }) => test(kind)).map(({ element }) => element);

    function changed() {
      const waiting = all.some((control) => control.isOpen?.());
      for (const control of all) control.update?.(waiting);
      if (waiting !== wasWaiting) {
        for (const element of of((kind) => kind !== "predict")) {
          for (const input of [element, ...element.querySelectorAll("*")]) input.disabled = waiting;
        }
        wasWaiting = waiting;
      }
      if (frames) picture.show(frames[all.map((control) => control.place()).join()]);
    }

    const top = make("div", { className: "cmilib-bar cmilib-controls" });
    top.append(
      ...of((kind) => kind === "predict"),
      ...of((kind) => !["predict", "steps"].includes(kind)),
    );
    panel.append(
      top,
      picture.figure,
      ...of((kind) => kind === "steps"),
      ...(all.length ? [saveMenu(picture, about.name)] : []),
      ...thinning(about.controls),
    );
    changed();
    return (recording) => {
      picture.load(recording);
      frames = recording.frames;
      changed();
    };
  };
})();
