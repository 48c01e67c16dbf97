// sparkcast.h for C#. That file says what each call and field means.

using System;
using System.Runtime.InteropServices;

namespace Sparkcast
{
    public enum EventKind
    {
        None, Connected, Disconnected, Accepted, Refused, Unanswered, Died, Collided, Missed, Checksum,
        InSync, Desync, Preloaded, NotPreloaded, NotPredicted, TextureReleased,
    }

    public enum Blend { Over, Multiply, Screen }

    public struct Double3 { public double X, Y, Z; }

    public struct State
    {
        public long Tick;
        [MarshalAs(UnmanagedType.U1)] public bool IsLive;
        [MarshalAs(UnmanagedType.U1)] public bool YDown;
    }

    public struct Placement
    {
        public Double3 Position, RotationXyz;
        public double RotationW, Scale;
        [MarshalAs(UnmanagedType.U1)] public bool Jumps;
    }

    public struct Event
    {
        public EventKind Kind;
        public uint Texture;
        public ulong Request;
        public long Tick;
        public Double3 Position;
        readonly IntPtr text, json;

        // These two are valid until the next poll.
        public string Text => Marshal.PtrToStringUTF8(text);
        public string Json => Marshal.PtrToStringUTF8(json);
    }

    public struct Camera
    {
        public Double3 Position, Forward, Up;
        public double Fov, Height, PixelsWide, PixelsHigh;
        public Double3 Origin;
        [MarshalAs(UnmanagedType.U1)] public bool IsLinear;
        [MarshalAs(UnmanagedType.U1)] public bool HasOwnLight;
    }

    public struct Vertex { public float X, Y, Z, U, V, Red, Green, Blue, Alpha; }

    public struct Extra { public float NormalX, NormalY, NormalZ, MaskU, MaskV, NoiseU, NoiseV, Dissolved; }

    // It is read in place, where a bool has one byte.
    public unsafe struct Batch
    {
        public Vertex* Vertices;
        public Extra* Extras;
        public UIntPtr VertexCount;
        public uint* Indices;
        public UIntPtr IndexCount;
        public float* Ramp;
        public Blend Blend;
        public uint Texture, Mask, Noise;
        public float Edge, EdgeRed, EdgeGreen, EdgeBlue, Softness, Soft;
        [MarshalAs(UnmanagedType.U1)] public bool WritesDepth;
        [MarshalAs(UnmanagedType.U1)] public bool IsLit;
    }

    public struct Texture
    {
        public uint Width, Height;
        public IntPtr Pixels;
    }

    public sealed class SparkcastException : Exception
    {
        public SparkcastException(string message) : base(message) { }
    }

    public sealed unsafe class Scene : IDisposable
    {
        IntPtr scene;

        // With no url it is local.
        public Scene(string url = null, string token = null) =>
            Check(url == null ? sparkcast_local(out scene) : sparkcast_connect(url, token, out scene));

        public void Dispose()
        {
            sparkcast_close(scene);
            scene = IntPtr.Zero;
        }

        public void AddFile(string name, byte[] file) => Check(sparkcast_add_file(scene, name, file, (UIntPtr)file.Length));
        public void Preload(string effect, string fields = null) => Check(sparkcast_preload(scene, effect, fields));
        public void Renew(string token) => Check(sparkcast_renew(scene, token));
        public void SetAnchor(string name, Placement placement) => Check(sparkcast_set_anchor(scene, name, ref placement));
        public void RemoveAnchor(string name) => Check(sparkcast_set_anchor(scene, name, IntPtr.Zero));
        public ulong Send(string command) => Check(sparkcast_send(scene, command, out var request), request);
        public ulong ChecksumAt(long tick) => Check(sparkcast_checksum_at(scene, tick, out var request), request);
        public State Update(double seconds) => Check(sparkcast_update(scene, seconds, out var state), state);
        public bool Poll(out Event next) => Check(sparkcast_poll(scene, out next), next.Kind != EventKind.None);
        public Texture ReadTexture(uint id) => Check(sparkcast_texture(scene, id, out var texture), texture);

        // What they point to is valid until the next draw.
        public Batch[] Draw(Camera camera)
        {
            Check(sparkcast_draw(scene, ref camera, out var first, out var count));
            var batches = new Batch[(int)count];
            for (int index = 0; index < batches.Length; index++) batches[index] = first[index];
            return batches;
        }

        static T Check<T>(int status, T result)
        {
            Check(status);
            return result;
        }

        static void Check(int status)
        {
            if (status != 0) throw new SparkcastException(Marshal.PtrToStringUTF8(sparkcast_error()));
        }

        const string Library = "sparkcast";
        const UnmanagedType Utf8 = UnmanagedType.LPUTF8Str;

        [DllImport(Library)] static extern IntPtr sparkcast_error();
        [DllImport(Library)] static extern int sparkcast_connect([MarshalAs(Utf8)] string url, [MarshalAs(Utf8)] string token, out IntPtr scene);
        [DllImport(Library)] static extern int sparkcast_local(out IntPtr scene);
        [DllImport(Library)] static extern void sparkcast_close(IntPtr scene);
        [DllImport(Library)] static extern int sparkcast_add_file(IntPtr scene, [MarshalAs(Utf8)] string name, byte[] bytes, UIntPtr length);
        [DllImport(Library)] static extern int sparkcast_send(IntPtr scene, [MarshalAs(Utf8)] string command, out ulong request);
        [DllImport(Library)] static extern int sparkcast_preload(IntPtr scene, [MarshalAs(Utf8)] string effect, [MarshalAs(Utf8)] string fields);
        [DllImport(Library)] static extern int sparkcast_checksum_at(IntPtr scene, long tick, out ulong request);
        [DllImport(Library)] static extern int sparkcast_renew(IntPtr scene, [MarshalAs(Utf8)] string token);
        [DllImport(Library)] static extern int sparkcast_set_anchor(IntPtr scene, [MarshalAs(Utf8)] string name, ref Placement placement);
        [DllImport(Library)] static extern int sparkcast_set_anchor(IntPtr scene, [MarshalAs(Utf8)] string name, IntPtr none);
        [DllImport(Library)] static extern int sparkcast_update(IntPtr scene, double seconds, out State state);
        [DllImport(Library)] static extern int sparkcast_poll(IntPtr scene, out Event next);
        [DllImport(Library)] static extern int sparkcast_draw(IntPtr scene, ref Camera camera, out Batch* batches, out UIntPtr count);
        [DllImport(Library)] static extern int sparkcast_texture(IntPtr scene, uint id, out Texture texture);
    }
}
