import { useEffect, useRef } from "react";

/** Shows pixels from the worker, or a hatched square where there are none. */
export function Picture({ pixels, label }: { pixels: ImageData | ImageBitmap | undefined; label: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (pixels instanceof ImageData) context?.putImageData(pixels, 0, 0);
    else if (pixels) context?.drawImage(pixels, 0, 0);
  }, [pixels]);
  if (!pixels) return <div className="picture missing" />;
  return (
    <canvas
      ref={canvas}
      className="picture"
      role="img"
      aria-label={label}
      width={pixels.width}
      height={pixels.height}
    />
  );
}
