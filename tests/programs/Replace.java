import java.nio.file.Files;
import java.nio.file.Paths;

/**
 * Loads, runs and unloads four classes of one shape in turn, so that their methods and their code
 * take each other's addresses. Only hostN may reach PluginN.run, and only that PluginN.work.
 */
public class Replace {
    public static long sink;

    public static class Plugin0 implements Runnable {
        public void run() { for (int i = 0; i < 20; i++) work(); }
        static void work() { for (int i = 0; i < 50; i++) sink = sink * sink + i; }
    }

    public static class Plugin1 implements Runnable {
        public void run() { for (int i = 0; i < 20; i++) work(); }
        static void work() { for (int i = 0; i < 50; i++) sink = sink * sink + i; }
    }

    public static class Plugin2 implements Runnable {
        public void run() { for (int i = 0; i < 20; i++) work(); }
        static void work() { for (int i = 0; i < 50; i++) sink = sink * sink + i; }
    }

    public static class Plugin3 implements Runnable {
        public void run() { for (int i = 0; i < 20; i++) work(); }
        static void work() { for (int i = 0; i < 50; i++) sink = sink * sink + i; }
    }

    static class Loader extends ClassLoader {
        Runnable load(String name) throws Exception {
            byte[] bytes = Files.readAllBytes(Paths.get(name + ".class"));
            return (Runnable) defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void serve(int number) throws Exception {
        Runnable plugin = new Loader().load("Replace$Plugin" + number);
        for (long end = System.nanoTime() + 15_000_000; System.nanoTime() < end; ) plugin.run();
    }

    static void host0() throws Exception { serve(0); }
    static void host1() throws Exception { serve(1); }
    static void host2() throws Exception { serve(2); }
    static void host3() throws Exception { serve(3); }

    /** Half of the time it unloads after each round, and else seldom, so that some names can be proven. */
    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        for (int round = 0; ; round++) {
            switch (round % 4) {
            case 0: host0(); break;
            case 1: host1(); break;
            case 2: host2(); break;
            default: host3();
            }
            if (round / 40 % 2 == 0 || round % 40 == 0) System.gc();
        }
    }
}
