<?php
// A service for the tests of PHP's frames. Its argument says what it does.
namespace Store;

class Shop
{
    public function price()
    {
        for ($total = $i = 0; $i < 60000; $i++)
            $total += $i * $i * $i % 7 * $i % 5; // the hottest line
        return $total;
    }

    // strcoll() is one of the few ways into another library that every build has.
    public static function pack()
    {
        $text = str_repeat("x", 1 << 20);
        for ($i = 0; $i < 10; $i++) strcoll($text, $text);
    }
}

function compare($a, $b)
{
    return array_sum(range(0, 1000)) % 3 - 1;
}

function sort()
{
    $items = range(0, 100);
    usort($items, fn($a, $b) => compare($a, $b));
}

function stock()
{
    for ($i = 0; $i < 300; $i++) yield array_sum(range(0, 1000));
}

function inventory()
{
    yield from stock();
}

function größe()
{
    foreach (inventory() as $count);
}

function handle()
{
    while (true) {
        (new Shop)->price();
        Shop::pack();
        sort();
        größe();
    }
}

function descend($depth)
{
    $depth ? descend($depth - 1) : spin();
}

function spin()
{
    while (true) (new Shop)->price();
}

function nap()
{
    while (true) usleep(10000);
}

echo "ready\n";
match ($argv[1]) {
    "serve" => handle(),
    "descend" => descend((int) $argv[2]),
    "wait" => nap(),
};
