<?php
// Makes, runs and drops four plugins of one shape in turn, so that they take each other's addresses.
// Only hostN may reach runN, and only that the other functions of its number. The calls are short,
// so that many samples fall where a frame is being pushed or popped.
//
// It is the page of a server, as PHP drops named functions only at the end of a request.
const PLUGIN = '
    function workN($i) { return $i; }
    function itemsN() { for ($i = 0; $i < 9; $i++) yield workN($i); }
    class ItemN { function __construct() { workN(0); } }
    function failN() { throw new Exception; }
    function runN() {
        for ($i = 0; $i < 300; $i++) {
            array_map("workN", iterator_to_array(itemsN()));
            new ItemN;
            try { failN(); } catch (Exception) {}
        }
    }';

function serve($n)
{
    eval(str_replace("N", $n, PLUGIN));
    "run$n"();
}

function host0() { serve(0); }
function host1() { serve(1); }
function host2() { serve(2); }
function host3() { serve(3); }

("host" . random_int(0, 3))();
