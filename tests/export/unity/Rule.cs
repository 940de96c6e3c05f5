// Runs the parts of the package that need no engine. Each line of input is an eye and
// a zoom. For each it prints the chosen pieces and details, and the corners of what a camera would
// draw ahead of it along +X.

using System;
using System.Globalization;
using System.IO;
using System.Linq;
using Trompe;
using UnityEngine;

static class Rule
{
    static void Main(string[] arguments)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        var baked = new Silhouettes(File.ReadAllBytes(arguments[0]));
        var follower = new Follower(baked);
        for (string line; (line = Console.ReadLine()) != null;)
        {
            float[] given = line.Split().Select(float.Parse).ToArray();
            Vector3 eye = new Vector3(given[0], given[1], given[2]) - baked.Origin;
            var chosen = baked.PiecesOf(baked.CellAt(eye))
                .Select(piece => new[] { piece, baked.Choose(piece, eye, given[3]) })
                .Where(pair => pair[1] >= 0);
            Console.WriteLine(string.Join(" ", chosen.SelectMany(pair => pair)));

            follower.Follow(eye, given[3]);
            follower.Cull(new[] { new Vector4(1, 0, 0, -eye.x) });
            var corners = follower.Mesh.triangles.Select(index => follower.Mesh.vertices[index]);
            Console.WriteLine(string.Join(" ", corners.Select(corner => $"{corner.x} {corner.y} {corner.z}")));
        }
    }
}
