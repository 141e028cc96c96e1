export { FilmError } from './errors.js';
export { Frame, type Rect } from './frame.js';
export { decodeTile, encodeTile, TILE_FORMATS, type TileFormat, tileBytes } from './tile-format.js';
