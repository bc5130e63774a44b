# Makes, runs and drops four plugins of one shape in turn, so that they take each other's addresses.
# Only hostN may reach runN, and only that the other methods of its number. The calls are short, so
# that many samples fall where a frame is being pushed or popped.
PLUGIN = <<~TEXT
  class PluginN
    def workN(i) = i
    def failN = raise(KeyError)
    define_method(:itemsN) { (0..8).map { |i| workN(i) } }
    def runN
      100.times { itemsN.each { |i| workN(i) } }
      begin; failN; rescue KeyError; workN(0); end
      eval("[1, 2].each { 200.times { workN(0) } }", binding, "evalN")
    end
  end
  PluginN.new.runN
  Object.send(:remove_const, :PluginN)
TEXT

def serve(n) = eval(PLUGIN.gsub("N", n.to_s), TOPLEVEL_BINDING.dup, "plugin#{n}")

def host0 = serve(0)
def host1 = serve(1)
def host2 = serve(2)
def host3 = serve(3)

$stdout.syswrite("ready\n")
1.step do |round|
  host0; host1; host2; host3
  GC.start(full_mark: false)
  GC.compact if round % 200 == 0
end
