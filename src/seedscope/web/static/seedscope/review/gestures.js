// Mouse, pen and fingers on the photo become moves of the view, or clicks and strokes of a tool.

const CLICK_PX = 5;

/**
 * `tool()` gives the tool in hand: { click(point, event), draws: "line" | "loop", drawn(points) }.
 * A drag moves the photo unless the tool draws. Two fingers and the other buttons always move it.
 */
export function listen(viewer, tool) {
  const { frame, seeds } = viewer;
  const pointers = new Map();
  let gesture;

  const setStroke = (points) => {
    viewer.stroke = points;
    viewer.drawCursor();
  };

  frame.addEventListener("pointerdown", (event) => {
    frame.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
    const only = pointers.size === 1 && event.button === 0;
    gesture = { start: event, dragged: !only, draws: only && tool().draws };
    setStroke([]);
  });

  frame.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return seeds.hover(seeds.at(...viewer.locate(event)));
    gesture.dragged ||= distance(event, gesture.start) > CLICK_PX;
    if (!gesture.dragged) return;
    pointers.set(event.pointerId, event);
    if (gesture.draws) {
      const sofar = gesture.draws === "loop" && viewer.stroke.length ? viewer.stroke : [viewer.locate(gesture.start)];
      return setStroke([...sofar, viewer.locate(event)]);
    }
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) viewer.zoomAt(viewer.locate(other), distance(event, other) / distance(last, other) || 1);
    else viewer.pan(event.clientX - last.clientX, event.clientY - last.clientY);
  });

  frame.addEventListener("pointerup", async (event) => {
    if (!pointers.delete(event.pointerId)) return;
    if (!gesture.dragged) await tool().click?.(viewer.locate(event), event);
    else if (gesture.draws) await tool().drawn(viewer.stroke, event);
    if (!pointers.size) setStroke([]);
  });

  frame.addEventListener("pointercancel", (event) => {
    pointers.delete(event.pointerId);
    setStroke([]);
  });
  frame.addEventListener("pointerleave", () => seeds.hover(-1));
  frame.addEventListener("contextmenu", (event) => event.preventDefault());
  frame.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as a wheel with Ctrl, in far smaller steps.
      const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002;
      viewer.zoomAt(viewer.locate(event), Math.exp(-event.deltaY * rate));
    },
    { passive: false },
  );
}

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
