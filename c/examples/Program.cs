// Starts an effect at an anchor, and half a second later prints the scene's checksum and what there is to draw.
//
//   Program.exe EFFECT [URL [TOKEN]]

using System;
using System.Threading;
using Sparkcast;

static class Program
{
    static int Main(string[] arguments)
    {
        using (var scene = new Scene(arguments.Length > 1 ? arguments[1] : null, arguments.Length > 2 ? arguments[2] : null))
        {
            scene.SetAnchor("hand", new Placement { Position = new Double3 { X = 100 } });
            scene.Send("{\"type\": \"spawn\", \"effect\": \"" + arguments[0] + "\", \"anchor\": \"hand\", \"seed\": 7}");
            for (; ; Thread.Sleep(16))
            {
                scene.Update(1.0 / 60);
                while (scene.Poll(out var it))
                {
                    switch (it.Kind)
                    {
                        case EventKind.Accepted:
                            scene.ChecksumAt(it.Tick + 30);
                            break;
                        case EventKind.Checksum:
                            Console.WriteLine(it.Json);
                            Describe(scene);
                            return 0;
                        case EventKind.Refused:
                        case EventKind.Disconnected:
                            Console.Error.WriteLine(it.Text);
                            return 1;
                    }
                }
            }
        }
    }

    // A game would copy each batch into a mesh here.
    static unsafe void Describe(Scene scene)
    {
        var camera = new Camera { Position = new Double3 { X = 100, Z = 20 }, Fov = 60, PixelsWide = 1280, PixelsHigh = 720 };
        foreach (var batch in scene.Draw(camera))
        {
            var texture = scene.ReadTexture(batch.Texture);
            Console.WriteLine(
                $"{(long)batch.IndexCount / 3} triangles near x = {Math.Round(batch.Vertices[0].X / 10) * 10}, " +
                $"{(batch.IsLit ? "lit" : "unlit")}, with a texture of {texture.Width} x {texture.Height}");
        }
    }
}
