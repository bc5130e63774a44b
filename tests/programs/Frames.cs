// Each kind of frame that .NET has, called so that the name of a method gives away its caller:
// kind_2 is called only by kind_1, and that by kind_0, which Round calls.
//
// With the argument "churn", the middle method is generated code that is freed and replaced all the
// time, by code with another name and another frame.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static unsafe class Frames
{
    const MethodImplOptions Frame = MethodImplOptions.NoInlining;
    const MethodImplOptions Optimised = Frame | MethodImplOptions.AggressiveOptimization;
    static long sink;
    static Func<long, long> kept;

    // A leaf without a frame, below a caller that does not link its own.
    [MethodImpl(Optimised)] static long small_2(long x) => x * x % 1000003 * x % 999983;
    [MethodImpl(Optimised)] static long small_1(long x) => small_2(x) + 1;
    [MethodImpl(Optimised)] static void small_0() { for (int i = 0; i < 60000; i++) sink += small_1(i); }

    // Most of its time goes to its prologue and epilogue.
    [MethodImpl(Optimised)] static long edges_2(long x) => x + 1;
    [MethodImpl(Optimised)]
    static long edges_1(long a, long b, long c, long d) => a < 0 ? edges_2(a) * b + edges_2(c) * d + edges_2(b) * a : a;
    [MethodImpl(Optimised)] static void edges_0() { for (int i = 0; i < 200000; i++) sink += edges_1(i % 8 - 1, i, i, i); }

    [MethodImpl(Frame)] static void funclet_2() { for (int i = 0; i < 100000; i++) sink = sink * 31 + i; }
    [MethodImpl(Frame)]
    static void funclet_1()
    {
        try { throw new InvalidOperationException(); }
        catch (InvalidOperationException) { funclet_2(); }
        finally { funclet_2(); }
    }
    [MethodImpl(Frame)] static void funclet_0() { funclet_1(); sink++; }

    [MethodImpl(Optimised)] static long alloca_2(byte* bytes, int size) => bytes[size / 2] * sink % 7919;
    [MethodImpl(Optimised)]
    static long alloca_1(int size) { byte* bytes = stackalloc byte[size]; return alloca_2(bytes, size) + 1; }
    [MethodImpl(Optimised)] static void alloca_0() { for (int i = 0; i < 30000; i++) sink += alloca_1(16 + i % 200); }

    // Through C and back.
    [DllImport("libc")]
    static extern void qsort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);
    [UnmanagedCallersOnly] static int native_2(int* a, int* b) => *a - *b;
    [MethodImpl(Frame)] static void native_1(int[] items) { fixed (int* at = items) qsort(at, (nuint)items.Length, 4, &native_2); }
    [MethodImpl(Frame)]
    static void native_0()
    {
        var items = new int[1500];
        for (int i = 0; i < items.Length; i++) items[i] = i * 7919 % 1009;
        native_1(items);
        sink++;
    }

    // The library's own code, which starts out precompiled.
    [MethodImpl(Frame)]
    static void library()
    {
        var words = new List<string>();
        for (int i = 0; i < 1000; i++) words.Add((i * 7919 % 1009).ToString());
        words.Sort(StringComparer.Ordinal);
        sink += words.Count;
    }

    [MethodImpl(Frame)] static void Round() { small_0(); edges_0(); funclet_0(); alloca_0(); native_0(); library(); sink++; }

    [MethodImpl(Optimised)] public static long red_2(long x) => x * x % 1000003;
    [MethodImpl(Optimised)] public static long green_2(long x) => x * x % 999983;
    [MethodImpl(Optimised)] public static long blue_2(long x) => x * x % 999979;
    [MethodImpl(Optimised)] static void red_0(Func<long, long> made) { for (int i = 0; i < 100000; i++) sink += made(i); }
    [MethodImpl(Optimised)] static void green_0(Func<long, long> made) { for (int i = 0; i < 100000; i++) sink += made(i); }
    [MethodImpl(Optimised)] static void blue_0(Func<long, long> made) { for (int i = 0; i < 100000; i++) sink += made(i); }

    // The number of calls decides how large its frame is, and whether it is linked.
    static void Emit(ILGenerator il, string colour, int calls)
    {
        il.Emit(OpCodes.Ldc_I8, 1L);
        for (int i = 0; i < calls; i++)
        {
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Call, typeof(Frames).GetMethod(colour + "_2"));
        }
        for (int i = 0; i < calls; i++) il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
    }

    static Func<long, long> Make(string colour, int calls, bool inAssembly)
    {
        Type[] parameters = { typeof(long) };
        if (!inAssembly)
        {
            var dynamic = new DynamicMethod(colour + "_1", typeof(long), parameters);
            Emit(dynamic.GetILGenerator(), colour, calls);
            return dynamic.CreateDelegate<Func<long, long>>();
        }
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Plugin"), AssemblyBuilderAccess.RunAndCollect);
        var type = assembly.DefineDynamicModule("Plugin").DefineType("Plugin", TypeAttributes.Public);
        var method = type.DefineMethod(colour + "_1", MethodAttributes.Public | MethodAttributes.Static, typeof(long), parameters);
        Emit(method.GetILGenerator(), colour, calls);
        return type.CreateType().GetMethod(colour + "_1").CreateDelegate<Func<long, long>>();
    }

    [MethodImpl(Frame)]
    static void Churn(Random random)
    {
        int calls = random.Next(5);
        // .NET can crash if it unloads an assembly while it lists its methods, so this waits for that.
        bool inAssembly = random.Next(3) == 0 && System.IO.File.Exists("listed");
        switch (random.Next(3))
        {
            case 0: red_0(Make("red", calls, inAssembly)); break;
            case 1: green_0(Make("green", calls, inAssembly)); break;
            default: blue_0(Make("blue", calls, inAssembly)); break;
        }
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    // It never returns, and its first loop has it replaced on the stack by optimised code.
    [MethodImpl(Frame)]
    static void Forever(bool churns)
    {
        var random = new Random(1);
        // The heap of dynamic methods goes with its last one. This keeps it, so that its memory is reused.
        if (churns) (kept = Make("red", 1, false))(1);
        long end = Environment.TickCount64 + 120000;
        for (int i = 0; i < 200000; i++) sink += i;
        for (int round = 0; ; round++)
        {
            if (churns) Churn(random); else Round();
            if (round == 3) Console.WriteLine("ready");
            if (Environment.TickCount64 > end) Environment.Exit(0);
        }
    }

    static void Main(string[] arguments) { Forever(arguments.Length > 0); sink++; }
}
