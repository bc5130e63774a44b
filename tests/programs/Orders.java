import java.util.zip.Deflater;

/** Spends equal times in a loop, in zlib, and in throwing. It prints "ready" after that many rounds. */
public class Orders {
    static final Deflater DEFLATER = new Deflater();
    static final byte[] BODY = new byte[4000], PACKED = new byte[8000];
    static long sink;

    static void add(int count) {
        for (int i = 0; i < count; i++) sink = sink * sink + i;
    }

    static void add(String text) {
        if (sink++ % 2 == 0) throw new IllegalStateException(text);
    }

    static void price(long until) {
        while (System.nanoTime() < until) add(5000);
    }

    static void pack(long until) {
        while (System.nanoTime() < until) {
            DEFLATER.reset();
            DEFLATER.setInput(BODY);
            DEFLATER.finish();
            sink += DEFLATER.deflate(PACKED);
        }
    }

    static void refuse(long until) {
        while (System.nanoTime() < until) {
            try {
                add("refused");
            } catch (IllegalStateException refusal) {
                sink += refusal.getMessage().length();
            }
        }
    }

    static void serve(long length) {
        price(System.nanoTime() + length);
        pack(System.nanoTime() + length);
        refuse(System.nanoTime() + length);
    }

    public static void main(String[] arguments) {
        long rounds = Long.parseLong(arguments[0]);
        for (long round = 0; ; round++) {
            if (round == rounds) System.out.println("ready");
            serve(200_000 + round * 7919 % 200_000);
        }
    }
}
