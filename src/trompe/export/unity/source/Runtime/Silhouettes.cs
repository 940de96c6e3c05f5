using System;
using System.Collections.Generic;
using System.IO;
using UnityEngine;

namespace Trompe
{
    /// <summary>The baked data, and the rule that picks what to draw from an eye.</summary>
    sealed class Silhouettes
    {
        const int NoCell = -1;
        const int Magic = 0x504D5254; // "TRMP"
        const int Version = 1;
        const byte Skip = 255;

        /// <summary>The far plane that this was baked for.</summary>
        public readonly float Distance;
        /// <summary>A choice holds while the eye stays in its cell and within this distance.</summary>
        public readonly float Slack;
        /// <summary>The share of the far plane by which silhouettes reach inside it.</summary>
        public readonly float Overlap;
        public readonly Vector3 Origin;
        /// <summary>Per piece: lowest corner, highest corner.</summary>
        public readonly float[] PieceBox;

        readonly int commonPieces;
        readonly float[] vertices, detailFrom, pieceScale, gateBox, gateFrom;
        readonly int[] triangles, cellStarts;
        // Per detail: first vertex, vertex count, first triangle, triangle count.
        readonly int[] detailRanges;
        // Per piece: first detail, count.
        readonly int[] pieceDetails;
        // Per piece: three rows of four.
        readonly float[] pieceMatrix;
        // Per piece: it is drawn once the first gate is passed, and until the second is.
        readonly int[] pieceGates;
        readonly float[][] cellEdges;
        readonly byte[] cellSteps;

        public Silhouettes(byte[] file)
        {
            if (file.Length < 8 || BitConverter.ToInt32(file, 0) != Magic)
                throw new InvalidDataException("this is not a Horizon.bytes made by `trompe export`");
            int version = BitConverter.ToInt32(file, 4);
            if (version != Version)
                throw new InvalidDataException($"the horizon has format {version}, and this code reads {Version}");
            int at = 8;
            double[] facts = Block<double>(file, ref at, 8);
            Distance = (float)facts[0];
            Slack = 0.05f * Distance;
            commonPieces = (int)facts[1];
            Origin = new Vector3((float)facts[2], (float)facts[3], (float)facts[4]);
            Overlap = (float)facts[5];
            vertices = Block<float>(file, ref at);
            triangles = Block<int>(file, ref at);
            detailRanges = Block<int>(file, ref at);
            detailFrom = Block<float>(file, ref at);
            pieceDetails = Block<int>(file, ref at);
            pieceMatrix = Block<float>(file, ref at);
            pieceScale = Block<float>(file, ref at);
            PieceBox = Block<float>(file, ref at);
            pieceGates = Block<int>(file, ref at);
            gateBox = Block<float>(file, ref at);
            gateFrom = Block<float>(file, ref at);
            cellEdges = new[] { Block<float>(file, ref at), Block<float>(file, ref at), Block<float>(file, ref at) };
            cellStarts = Block<int>(file, ref at);
            cellSteps = Block<byte>(file, ref at, 1);
        }

        public int CellAt(Vector3 eye)
        {
            int cell = 0;
            for (int axis = 0; axis < 3; axis++)
            {
                float[] edges = cellEdges[axis];
                int above = 0;
                while (above < edges.Length && edges[above] <= eye[axis]) above++;
                if (above == 0 || above == edges.Length) return NoCell;
                cell = cell * (edges.Length - 1) + above - 1;
            }
            return cell;
        }

        /// <summary>What can meet the sky from a cell.</summary>
        public IEnumerable<int> PiecesOf(int cell)
        {
            int unlisted = cell == NoCell ? pieceScale.Length : commonPieces;
            for (int piece = 0; piece < unlisted; piece++) yield return piece;
            if (cell == NoCell) yield break;
            for (int at = cellStarts[cell], piece = 0; at < cellStarts[cell + 1]; at++)
            {
                piece += cellSteps[at];
                if (cellSteps[at] != Skip) yield return piece;
            }
        }

        /// <summary>The detail to draw of a piece, or -1 for none. Culling drops those within the far plane.</summary>
        public int Choose(int piece, Vector3 eye, float zoom)
        {
            int opens = pieceGates[2 * piece], closes = pieceGates[2 * piece + 1];
            if (Nearest(gateBox, opens, eye) / zoom < gateFrom[opens]) return -1;
            if (Nearest(gateBox, closes, eye) / zoom >= gateFrom[closes]) return -1;

            float reach = Nearest(PieceBox, piece, eye) / zoom / pieceScale[piece];
            int first = pieceDetails[2 * piece], detail = first;
            for (int step = 1; step < pieceDetails[2 * piece + 1]; step++)
                if (detailFrom[first + step] <= reach) detail++;
            return detailRanges[4 * detail + 3] > 0 ? detail : -1;
        }

        /// <summary>Adds a piece, placed, to a mesh in the making.</summary>
        public void Append(int piece, int detail, List<Vector3> points, List<int> corners)
        {
            int range = 4 * detail, row = 12 * piece;
            for (int at = 3 * detailRanges[range + 2], end = at + 3 * detailRanges[range + 3]; at < end; at++)
                corners.Add(points.Count + triangles[at]);
            for (int at = 3 * detailRanges[range], end = at + 3 * detailRanges[range + 1]; at < end; at += 3)
                points.Add(new Vector3(Placed(row, at), Placed(row + 4, at), Placed(row + 8, at)));
        }

        float Placed(int row, int at) =>
            pieceMatrix[row] * vertices[at] + pieceMatrix[row + 1] * vertices[at + 1] +
            pieceMatrix[row + 2] * vertices[at + 2] + pieceMatrix[row + 3];

        /// <summary>From anywhere within the slack.</summary>
        float Nearest(float[] boxes, int box, Vector3 eye)
        {
            float squares = 0;
            for (int axis = 0, at = 6 * box; axis < 3; axis++, at++)
            {
                float gap = Math.Max(Math.Max(boxes[at] - eye[axis], eye[axis] - boxes[at + 3]), 0);
                squares += gap * gap;
            }
            return Math.Max((float)Math.Sqrt(squares) - Slack, 0);
        }

        static T[] Block<T>(byte[] file, ref int at, int size = 4)
        {
            int length = at + 4 <= file.Length ? BitConverter.ToInt32(file, at) : -1;
            if (length < 0 || length > file.Length - at - 4)
                throw new InvalidDataException("the horizon is cut short");
            var block = new T[length / size];
            Buffer.BlockCopy(file, at + 4, block, 0, length);
            at += 4 + (length + 3) / 4 * 4;
            return block;
        }
    }
}
