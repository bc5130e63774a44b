// Pairs of functions that have one name. The first of each takes three times as long as the second.
#include "work.h"

#define INLINED inline __attribute__((always_inline))

enum { SHORT = SEVERAL_PERIODS, LONG = 3 * SHORT };

struct Codec {
	REAL void put(int) { spin(LONG); }
	REAL void put(double) { spin(SHORT); }
	INLINED void get(int) { spin(LONG); }
	INLINED void get(double) { spin(SHORT); }
	INLINED void skip(int) { spin(LONG); }
	REAL void skip(double) { spin(SHORT); }
};

namespace app {
namespace {
struct Reader {
	INLINED void run() { spin(LONG); }
};

struct Writer {
	void run();
};

INLINED void Writer::run() { spin(SHORT); }
}
}

REAL void lambdas()
{
	[]() __attribute__((always_inline)) { spin(LONG); }();
	[]() __attribute__((always_inline)) { spin(SHORT); }();
}

int main()
{
	announce();
	for (Codec codec;;) {
		codec.put(1);
		codec.put(1.0);
		codec.get(1);
		codec.get(1.0);
		codec.skip(1);
		codec.skip(1.0);
		app::Reader().run();
		app::Writer().run();
		lambdas();
	}
}
