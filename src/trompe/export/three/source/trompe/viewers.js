/** For each camera that paints a wall, the player's: both must show the same silhouettes. */
export const viewers = new WeakMap();
