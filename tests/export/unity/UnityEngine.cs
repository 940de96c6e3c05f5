// The signatures that the package uses from Unity 2022.3, so that it can be compiled without Unity.
// Only what Rule.cs runs has a body.

using System;
using System.Collections.Generic;
using UnityEngine.Rendering;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public float this[int index] => index == 0 ? x : index == 1 ? y : z;
        public static Vector3 operator -(Vector3 a, Vector3 b) => new Vector3(a.x - b.x, a.y - b.y, a.z - b.z);
        public static float Dot(Vector3 a, Vector3 b) => a.x * b.x + a.y * b.y + a.z * b.z;
        public static float Distance(Vector3 a, Vector3 b) => (float)Math.Sqrt(Dot(a - b, a - b));
        public extern Vector3 normalized { get; }
        public static extern Vector3 operator +(Vector3 a, Vector3 b);
        public static extern Vector3 operator -(Vector3 a);
        public static extern bool operator ==(Vector3 a, Vector3 b);
        public static extern bool operator !=(Vector3 a, Vector3 b);
        public static extern Vector3 Cross(Vector3 a, Vector3 b);
        public static extern float Angle(Vector3 from, Vector3 to);
    }

    public struct Vector4
    {
        public float x, y, z, w;
        public Vector4(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        public static extern Vector4 operator +(Vector4 a, Vector4 b);
        public static extern Vector4 operator -(Vector4 a, Vector4 b);
        public static extern implicit operator Vector4(Vector3 v);
    }

    public struct Matrix4x4
    {
        public float m00, m03, m11, m13;
        public static extern Matrix4x4 identity { get; }
        public static extern Matrix4x4 Translate(Vector3 vector);
        public static extern Matrix4x4 Perspective(float fov, float aspect, float zNear, float zFar);
        public static extern Matrix4x4 operator *(Matrix4x4 lhs, Matrix4x4 rhs);
        public static extern Vector4 operator *(Matrix4x4 lhs, Vector4 vector);
        public extern Vector4 GetRow(int index);
    }

    public struct Quaternion { public static extern Quaternion LookRotation(Vector3 forward, Vector3 upwards); }
    public struct Color { public extern Color(float r, float g, float b); }

    public struct Rect
    {
        public extern Rect(float x, float y, float width, float height);
        public static extern Rect MinMaxRect(float xmin, float ymin, float xmax, float ymax);
        public float xMin, yMin, xMax, yMax, width, height;
    }

    public struct Bounds
    {
        public extern Bounds(Vector3 center, Vector3 size);
        public Vector3 center, extents, min, max;
        public extern Vector3 ClosestPoint(Vector3 point);
    }

    public struct Mathf { public static extern float Clamp(float value, float min, float max); }

    public enum CameraType { Game }
    public enum FindObjectsSortMode { None }
    public enum FogMode { Linear }
    public enum PrimitiveType { Cube }
    public enum RenderTextureFormat { Default, DefaultHDR }

    public sealed class AddComponentMenu : Attribute { public extern AddComponentMenu(string menuName); }
    public sealed class RequireComponent : Attribute { public extern RequireComponent(Type first, Type second); }
    public class DefaultExecutionOrder : Attribute { public extern DefaultExecutionOrder(int order); }
    public class TooltipAttribute : Attribute { public extern TooltipAttribute(string tooltip); }

    public class Object
    {
        public string name { get; set; }
        public static extern void Destroy(Object obj);
        public static extern T[] FindObjectsByType<T>(FindObjectsSortMode sortMode) where T : Object;
    }

    public sealed class GameObject : Object
    {
        public extern GameObject(string name);
        public static extern GameObject CreatePrimitive(PrimitiveType type);
        public int layer { get; set; }
        public bool activeInHierarchy { get; }
        public Transform transform { get; }
        public extern T AddComponent<T>() where T : Component;
        public extern void SetActive(bool value);
    }

    public class Component : Object
    {
        public GameObject gameObject { get; }
        public Transform transform { get; }
        public extern T GetComponent<T>();
        public extern T[] GetComponents<T>();
    }

    public class Behaviour : Component { public bool enabled { get; set; } }
    public class MonoBehaviour : Behaviour { }

    public class Transform : Component
    {
        public Vector3 position { get; set; }
        public Vector3 localPosition { get; set; }
        public Vector3 localScale { get; set; }
        public Vector3 lossyScale { get; }
        public Vector3 up { get; set; }
        public Quaternion rotation { get; set; }
        public Matrix4x4 localToWorldMatrix { get; }
        public extern Vector3 TransformPoint(Vector3 position);
        public extern Vector3 InverseTransformPoint(Vector3 position);
        public extern bool IsChildOf(Transform parent);
        public extern void SetParent(Transform parent, bool worldPositionStays);
        public extern void SetPositionAndRotation(Vector3 position, Quaternion rotation);
    }

    public sealed class Camera : Behaviour
    {
        public delegate void CameraCallback(Camera cam);
        public static CameraCallback onPreCull;
        public static Camera main { get; }
        public bool allowHDR { get; set; }
        public bool allowMSAA { get; set; }
        public bool orthographic { get; set; }
        public CameraType cameraType { get; set; }
        public int cullingMask { get; set; }
        public int pixelWidth { get; }
        public int pixelHeight { get; }
        public float nearClipPlane { get; set; }
        public float farClipPlane { get; set; }
        public Rect rect { get; set; }
        public Matrix4x4 projectionMatrix { get; set; }
        public Matrix4x4 worldToCameraMatrix { get; set; }
        public RenderTexture targetTexture { get; set; }
        public extern void CopyFrom(Camera other);
        public extern void ResetWorldToCameraMatrix();
        public extern void Render();
    }

    public class Collider : Component
    {
        public bool enabled { get; set; }
        public bool isTrigger { get; set; }
        public extern Vector3 ClosestPoint(Vector3 position);
    }

    public class Renderer : Component
    {
        public bool enabled { get; set; }
        public bool isPartOfStaticBatch { get; }
        public Bounds bounds { get; }
        public Material[] sharedMaterials { get; set; }
        public ShadowCastingMode shadowCastingMode { get; set; }
    }

    public class MeshRenderer : Renderer { }
    public sealed class MeshFilter : Component { public Mesh sharedMesh { get; set; } }

    public sealed class Mesh : Object
    {
        public Vector3[] vertices { get; set; }
        public int[] triangles { get; set; }
        public Bounds bounds { get; set; }
        public IndexFormat indexFormat { get; set; }
        public int subMeshCount { get; set; }
        public void MarkDynamic() { }
        public void Clear() { vertices = new Vector3[0]; triangles = new int[0]; }
        public void SetVertices(List<Vector3> inVertices) => vertices = inVertices.ToArray();
        public void SetTriangles(List<int> triangles, int submesh, bool calculateBounds) => this.triangles = triangles.ToArray();
    }

    public sealed class Shader : Object { }
    public class TextAsset : Object { public byte[] bytes { get; } }
    public class Texture : Object { }

    public class RenderTexture : Texture
    {
        public extern RenderTexture(int width, int height, int depth, RenderTextureFormat format);
        public int antiAliasing { get; set; }
    }

    public class Material : Object
    {
        public extern Material(Shader shader);
        public int renderQueue { get; set; }
        public extern void SetMatrix(string name, Matrix4x4 value);
        public extern void SetTexture(string name, Texture value);
        public extern void SetVector(string name, Vector4 value);
    }

    public sealed class MaterialPropertyBlock
    {
        public extern void SetColor(string name, Color value);
        public extern void SetFloat(string name, float value);
    }

    public struct RenderParams
    {
        public extern RenderParams(Material mat);
        public Camera camera { get; set; }
        public int layer { get; set; }
        public MaterialPropertyBlock matProps { get; set; }
        public ShadowCastingMode shadowCastingMode { get; set; }
        public Bounds worldBounds { get; set; }
    }

    public class Graphics
    {
        public static extern void RenderMesh(in RenderParams rparams, Mesh mesh, int submeshIndex, Matrix4x4 objectToWorld);
    }

    public sealed class RenderSettings : Object
    {
        public static bool fog { get; set; }
        public static Color fogColor { get; set; }
        public static FogMode fogMode { get; set; }
        public static float fogStartDistance { get; set; }
        public static float fogEndDistance { get; set; }
    }

    public class Debug { public static extern void LogError(object message, Object context); }
    public sealed class QualitySettings : Object { public static int antiAliasing { get; set; } }
    public sealed class Resources { public static extern T Load<T>(string path) where T : Object; }
    public sealed class SystemInfo { public static int maxTextureSize { get; } }
    public class Time { public static float time { get; } }
}

namespace UnityEngine.Events
{
    public class UnityEvent { public extern void Invoke(); }
}

namespace UnityEngine.Rendering
{
    public enum IndexFormat { UInt16, UInt32 }
    public enum ShadowCastingMode { Off, ShadowsOnly }
    public struct ScriptableRenderContext { }
    public abstract class RenderPipelineAsset : Object { }
    public sealed class GraphicsSettings : Object { public static RenderPipelineAsset currentRenderPipeline { get; } }

    public static class RenderPipelineManager
    {
        public static event Action<ScriptableRenderContext, Camera> beginCameraRendering;
    }

    public abstract class RenderPipeline
    {
        public class StandardRequest { public RenderTexture destination; }
        public static extern void SubmitRenderRequest<RequestData>(Camera camera, RequestData data);
    }
}
