// Panning and zooming.

import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";

const MARGIN = 16;
const LARGEST_FIT = 1.25;

export class View {
  private readonly behaviour = zoom<SVGSVGElement, unknown>().scaleExtent([0.02, 4]);
  private isFitted = true;

  constructor(
    private readonly canvas: SVGSVGElement,
    private readonly scene: SVGGElement,
  ) {
    this.behaviour.on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      scene.setAttribute("transform", transform.toString());
      this.isFitted = false;
    });
    select(canvas).call(this.behaviour);
    new ResizeObserver(() => {
      this.keep();
    }).observe(canvas);
  }

  /** After a change, shows the whole graph again unless the user has chosen a part of it. */
  keep(): void {
    if (this.isFitted) this.fit();
  }

  fit(): void {
    this.show(this.scene);
    this.isFitted = true;
  }

  /** Moves only if some of the element is out of sight. */
  reveal(element: SVGGElement): void {
    const [box, frame] = [element.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom) {
      this.show(element);
    }
  }

  /** Centres the element, as large as is comfortable to read. */
  show(element: SVGGElement): void {
    const box = element.getBBox();
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const scale = Math.min(LARGEST_FIT, width / (box.width + 2 * MARGIN), height / (box.height + 2 * MARGIN));
    const transform = zoomIdentity
      .translate(width / 2, height / 2)
      .scale(scale)
      .translate(-box.x - box.width / 2, -box.y - box.height / 2);
    this.behaviour.transform(select(this.canvas), transform);
  }
}
