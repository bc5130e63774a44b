# A service for the tests of Ruby's frames. Its argument says what it does.
require "stringio"
require "zlib"

BODY = (0...3000).to_a.to_s

module Store
  class Shop
    def price
      total = i = 0
      while (i += 1) < 40_000
        total += i * i * i * i % 7 # the hottest line
      end
      total
    end

    def self.pack = Zlib::Deflate.deflate(BODY)

    define_method(:größe) { stock.each_slice(10).sum(&:sum) }

    def stock = Enumerator.new { |out| 300.times { out << (0..200).inject(:+) } }
  end
end

def compare(line) = (0..200).inject(line.size, :+)

def sort = StringIO.new("line\n" * 300).each_line { |line| compare(line) }

def handle
  while true
    Store::Shop.new.price
    Store::Shop.pack
    sort
    Store::Shop.new.größe
  end
end

def descend(depth) = depth > 0 ? descend(depth - 1) : spin

def spin = (Store::Shop.new.price while true)

def pack_forever = (Store::Shop.pack while true)

def nap = (sleep 0.01 while true)

def hibernate = sleep(1000)

def fork_workers
  while true
    Process.wait(fork { 10.times { Store::Shop.pack }; exit! })
  end
end

sleeper = Thread.new { hibernate } if ARGV[0] == "wait"
Thread.pass until !sleeper || sleeper.stop?
$stdout.syswrite("ready\n")
case ARGV[0]
when "serve" then handle
when "descend" then descend(ARGV[1].to_i)
when "threads" then Thread.new { pack_forever }.then { Thread.new { spin } }.join
when "fork" then fork_workers
when "wait" then nap
end
