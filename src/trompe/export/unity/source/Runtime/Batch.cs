using System.Collections;
using System.Collections.Generic;
using UnityEngine;

namespace Trompe
{
    /// <summary>Everything that one eye might see as it turns.</summary>
    sealed class Batch
    {
        public readonly List<Vector3> Points = new List<Vector3>();
        readonly List<int> corners = new List<int>(), pieces = new List<int>(), starts = new List<int>();
        readonly List<bool> shown = new List<bool>();
        readonly Silhouettes baked;

        public Batch(Silhouettes baked) { this.baked = baked; }

        /// <summary>Chooses and assembles, pausing after each short slice of the work.</summary>
        public IEnumerator Build(int cell, Vector3 eye, float zoom)
        {
            Points.Clear();
            corners.Clear();
            pieces.Clear();
            starts.Clear();
            shown.Clear();
            int seen = 0;
            foreach (int piece in baked.PiecesOf(cell))
            {
                if (++seen % 64 == 0) yield return null;
                int detail = baked.Choose(piece, eye, zoom);
                if (detail < 0) continue;
                pieces.Add(piece);
                starts.Add(corners.Count);
                shown.Add(false);
                baked.Append(piece, detail, Points, corners);
            }
            starts.Add(corners.Count);
        }

        /// <summary>
        /// Finds the pieces that reach the inner side of every plane. If they are not those of last
        /// time, fills <paramref name="indices"/> with their triangles and returns true.
        /// </summary>
        public bool Cull(Vector4[] planes, List<int> indices)
        {
            bool changed = false;
            for (int index = 0; index < pieces.Count; index++)
            {
                bool inSight = InSight(baked.PieceBox, 6 * pieces[index], planes);
                changed |= inSight != shown[index];
                shown[index] = inSight;
            }
            if (!changed) return false;
            indices.Clear();
            for (int index = 0; index < pieces.Count; index++)
            {
                if (!shown[index]) continue;
                for (int at = starts[index]; at < starts[index + 1]; at++) indices.Add(corners[at]);
            }
            return true;
        }

        static bool InSight(float[] boxes, int at, Vector4[] planes)
        {
            foreach (Vector4 plane in planes)
            {
                float deepest = plane.x * boxes[plane.x > 0 ? at + 3 : at] +
                                plane.y * boxes[plane.y > 0 ? at + 4 : at + 1] +
                                plane.z * boxes[plane.z > 0 ? at + 5 : at + 2];
                if (deepest + plane.w < 0) return false;
            }
            return true;
        }
    }
}
