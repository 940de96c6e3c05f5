export { Horizon } from './horizon.js';
export { PaintedWall } from './painted-wall.js';
