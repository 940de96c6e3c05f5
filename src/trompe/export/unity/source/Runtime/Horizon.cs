using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

namespace Trompe
{
    /// <summary>Draws a level's silhouettes beyond each camera's far plane, in the fog's colour.</summary>
    [AddComponentMenu("Trompe/Horizon")]
    public sealed class Horizon : MonoBehaviour
    {
        [Tooltip("The Horizon.bytes that trompe export wrote. It is read when this is enabled.")]
        public TextAsset silhouettes;
        [Tooltip("Take the colour of the scene's fog, while there is one.")]
        public bool followFog = true;
        public Color color = new Color(0.55f, 0.61f, 0.7f);

        readonly Dictionary<Camera, Follower> followers = new Dictionary<Camera, Follower>();
        readonly Vector4[] planes = new Vector4[5];
        Silhouettes baked;
        Material material;
        MaterialPropertyBlock properties;

        /// <summary>The far plane that the horizon was baked for; zero until it is read.</summary>
        public float Distance => baked == null ? 0 : baked.Distance;

        void OnEnable()
        {
            try
            {
                baked = new Silhouettes(silhouettes == null ? new byte[0] : silhouettes.bytes);
            }
            catch (InvalidDataException error)
            {
                Debug.LogError($"Trompe: check the Horizon's Silhouettes field: {error.Message}", this);
                return;
            }
            material = new Material(Resources.Load<Shader>("Trompe/Horizon"));
            properties = new MaterialPropertyBlock();
            // The Built-in pipeline sends the first of these, and URP the second.
            Camera.onPreCull += Draw;
            RenderPipelineManager.beginCameraRendering += DrawInPipeline;
        }

        void OnDisable()
        {
            Camera.onPreCull -= Draw;
            RenderPipelineManager.beginCameraRendering -= DrawInPipeline;
            foreach (Follower follower in followers.Values) Destroy(follower.Mesh);
            followers.Clear();
            if (material != null) Destroy(material);
        }

        void DrawInPipeline(ScriptableRenderContext context, Camera drawing) => Draw(drawing);

        void Draw(Camera drawing)
        {
            int layer = gameObject.layer;
            if (drawing.cameraType != CameraType.Game || drawing.orthographic) return;
            if ((drawing.cullingMask & (1 << layer)) == 0) return;

            // A painted wall's camera must show just the pieces that the player's does.
            Camera viewer = Snapshot.ViewerOf(drawing);
            Matrix4x4 toWorld = transform.localToWorldMatrix * Matrix4x4.Translate(baked.Origin);
            Vector3 eye = transform.InverseTransformPoint(viewer.transform.position) - baked.Origin;
            // Simplified ground may lie above the real one, whose last stretch may round to the farthest depth.
            float overlap = Mathf.Clamp(viewer.farClipPlane / viewer.nearClipPlane / (1 << 23), baked.Overlap, 0.5f);
            float start = viewer.farClipPlane * (1 - overlap);
            float zoom = Math.Max(1, (float)Math.Tan(Math.PI / 6) * viewer.projectionMatrix.m11);
            Follower follower = FollowerOf(viewer);
            follower.Follow(eye, zoom);

            Matrix4x4 toClip = drawing.projectionMatrix * drawing.worldToCameraMatrix * toWorld;
            Vector4 depth = toClip.GetRow(3);
            for (int row = 0; row < 2; row++)
            {
                planes[row] = depth + toClip.GetRow(row);
                planes[row + 2] = depth - toClip.GetRow(row);
            }
            planes[4] = depth - new Vector4(0, 0, 0, start);
            if (!follower.Cull(planes)) return;

            // Bounds around the eye get the mesh past Unity's own culling.
            float size = start / Math.Abs(transform.lossyScale.x);
            follower.Mesh.bounds = new Bounds(eye, new Vector3(size, size, size));
            properties.SetFloat("_Start", start);
            properties.SetColor("_Color", followFog && RenderSettings.fog ? RenderSettings.fogColor : color);
            var parameters = new RenderParams(material)
            {
                camera = drawing,
                layer = layer,
                matProps = properties,
                shadowCastingMode = ShadowCastingMode.Off,
                worldBounds = new Bounds(viewer.transform.position, new Vector3(start, start, start)),
            };
            Graphics.RenderMesh(parameters, follower.Mesh, 0, toWorld);
        }

        Follower FollowerOf(Camera viewer)
        {
            if (followers.TryGetValue(viewer, out Follower follower)) return follower;
            foreach (Camera destroyed in followers.Keys.Where(known => known == null).ToList())
            {
                Destroy(followers[destroyed].Mesh);
                followers.Remove(destroyed);
            }
            return followers[viewer] = new Follower(baked);
        }
    }
}
