/** Distances are in CSS pixels, right and down. `ms` is when the user did it. */
export interface Gestures {
  drag(x: number, y: number, ms: number): void;
  /** `zoom` is above 1 for spreading fingers, or the wheel rolled away. */
  panAndZoom(x: number, y: number, zoom: number, ms: number): void;
  click(clientX: number, clientY: number): void;
}

/** A pointer that strays no further was clicked, not dragged. */
const MAX_CLICK_PIXELS = 4;
const ZOOM_PER_WHEEL_PIXEL = 0.0015;
/** A trackpad's pinch comes as a wheel with Ctrl held, in much smaller steps. */
const ZOOM_PER_PINCH_PIXEL = 0.01;
const WHEEL_PIXELS_PER_LINE = 32;

/** Turns mouse, pen and touch on `surface` into gestures. */
export function listenToPointers(surface: HTMLElement, gestures: Gestures): void {
  const pointers = new Map<number, { x: number; y: number }>();
  let isClick = false;

  surface.addEventListener('pointerdown', (event) => {
    if ((event.target as Element).closest('#toolbar')) return;
    surface.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, { x: event.clientX, y: event.clientY });
    isClick = pointers.size === 1 && event.button === 0;
  });

  surface.addEventListener('pointermove', ({ pointerId, clientX, clientY, buttons, shiftKey, timeStamp }) => {
    const last = pointers.get(pointerId);
    if (!last) return;
    const [x, y] = [clientX - last.x, clientY - last.y];
    if (Math.hypot(x, y) <= (isClick ? MAX_CLICK_PIXELS : 0)) return;
    isClick = false;
    pointers.set(pointerId, { x: clientX, y: clientY });
    const other = [...pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      const gapTo = (fromX: number, fromY: number): number => Math.hypot(fromX - other.x, fromY - other.y) || 1;
      gestures.panAndZoom(x / 2, y / 2, gapTo(clientX, clientY) / gapTo(last.x, last.y), timeStamp);
    } else if (buttons === 1 && !shiftKey) gestures.drag(x, y, timeStamp);
    else gestures.panAndZoom(x, y, 1, timeStamp);
  });

  surface.addEventListener('pointerup', ({ pointerId, clientX, clientY }) => {
    if (pointers.delete(pointerId) && isClick) gestures.click(clientX, clientY);
  });
  surface.addEventListener('pointercancel', ({ pointerId }) => pointers.delete(pointerId));
  surface.addEventListener('contextmenu', (event) => event.preventDefault());

  const onWheel = (event: WheelEvent): void => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_PIXELS_PER_LINE);
    const rate = event.ctrlKey ? ZOOM_PER_PINCH_PIXEL : ZOOM_PER_WHEEL_PIXEL;
    if (pixels !== 0) gestures.panAndZoom(0, 0, Math.exp(-pixels * rate), event.timeStamp);
  };
  surface.addEventListener('wheel', onWheel, { passive: false });
}
