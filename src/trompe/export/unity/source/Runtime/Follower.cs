using System.Collections;
using System.Collections.Generic;
using UnityEngine;
using UnityEngine.Rendering;
using Stopwatch = System.Diagnostics.Stopwatch;

namespace Trompe
{
    /// <summary>One camera's mesh: when to choose its pieces again, and how to spread that over frames.</summary>
    sealed class Follower
    {
        const double MillisecondsPerFrame = 1;

        struct Need
        {
            public Vector3 Eye;
            public float Zoom;
            public int Cell;
        }

        public readonly Mesh Mesh = new Mesh { name = "Trompe horizon" };
        readonly List<int> indices = new List<int>();
        readonly Stopwatch watch = new Stopwatch();
        readonly Silhouettes baked;
        Batch drawn, spare;
        Need made, making;
        IEnumerator work;
        Vector3? lastEye;

        public Follower(Silhouettes baked)
        {
            this.baked = baked;
            drawn = new Batch(baked);
            spare = new Batch(baked);
            Mesh.MarkDynamic();
        }

        /// <summary>The eye is in the frame of the baked arrays.</summary>
        public void Follow(Vector3 eye, float zoom)
        {
            var need = new Need { Eye = eye, Zoom = zoom, Cell = baked.CellAt(eye) };
            bool jumped = lastEye == null || Vector3.Distance(lastEye.Value, eye) > 2 * baked.Slack;
            lastEye = eye;
            if (jumped || !WillDo(need))
            {
                Begin(need);
                Run(double.PositiveInfinity);
            }
            else if (work != null || !Suits(need))
            {
                if (work == null) Begin(Steadied(need));
                Run(MillisecondsPerFrame);
            }
        }

        /// <summary>Leaves in the mesh only what is in sight. False if that is nothing.</summary>
        public bool Cull(Vector4[] planes)
        {
            if (drawn.Cull(planes, indices)) Mesh.SetTriangles(indices, 0, false);
            return indices.Count > 0;
        }

        bool Suits(Need need) =>
            need.Cell == made.Cell && Vector3.Distance(need.Eye, made.Eye) <= baked.Slack &&
            need.Zoom >= 0.8f * made.Zoom && need.Zoom <= 1.02f * made.Zoom;

        // For a few frames, until a better mesh is ready.
        bool WillDo(Need need) => Vector3.Distance(need.Eye, made.Eye) <= baked.Distance && need.Zoom < 2 * made.Zoom;

        // Stepping to and fro between two cells must not switch details to and fro.
        Need Steadied(Need need)
        {
            if (Vector3.Distance(need.Eye, made.Eye) <= baked.Slack / 2) need.Eye = made.Eye;
            return need;
        }

        void Begin(Need need)
        {
            making = need;
            work = spare.Build(need.Cell, need.Eye, need.Zoom);
        }

        void Run(double milliseconds)
        {
            watch.Restart();
            while (work.MoveNext())
                if (watch.Elapsed.TotalMilliseconds >= milliseconds) return;
            Batch finished = spare;
            spare = drawn;
            drawn = finished;
            made = making;
            work = null;
            indices.Clear();
            Mesh.Clear();
            Mesh.indexFormat = IndexFormat.UInt32;
            Mesh.SetVertices(drawn.Points);
        }
    }
}
