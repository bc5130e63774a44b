/* The names that the functions of a symbol table are shown under, and where they end. */
#include "tests/support/support.h"

#include "dso/kind.h"
#include "elf/code_extent.h"
#include "elf/elf_symbols.h"
#include "kernel/kallsyms.h"
#include "os/file.h"
#include "os/safe_open.h"
#include "query/spelling.h"

static struct elf_symbols symbols;
static const char *loaded;
static bool is_decodable;

static void load(const char *path)
{
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	elf_symbols_deinit(&symbols);
	assert_true(elf_file_open(&file, fd));
	elf_symbols_read(&symbols, &file, NULL);
	is_decodable = code_extent_is_readable(&file);
	loaded = path;
}

static const char *shown_at(uint64_t address)
{
	CLEANUP(spelling_deinit) struct spelling spelling = { 0 };
	const char *name;
	const struct symbol *symbol = elf_symbols_find(&symbols, address, &name);

	if (!symbol)
		return "nothing";
	struct code_name code = code_name_of(symbol, name, address, false);

	code.identities = identities_at(&symbols.identities, symbol->start);
	code.module = strchr(name, '\t');
	spell_code(&spelling, &code);
	return keep(buffer_take(&spelling.shown));
}

/* What is shown for each symbol that matches, in the order of their addresses. */
static const char *shown(const char *pattern)
{
	char *rest = (char *)shell("nm -n %s | awk '$3 ~ /%s/ { print $1 }'", loaded, pattern);
	const char *all = "";

	for (const char *line; (line = strsep(&rest, "\n")) && *line;)
		all = format("%s%s; ", all, shown_at(strtoull(line, NULL, 16)));
	return all;
}

static uint64_t address_of(const char *name)
{
	return strtoull(shell("nm %s | awk '$3 == \"%s\"'", loaded, name), NULL, 16);
}

/* Writes NAME.s, with a function of different code for each name. A + before one makes it global.
 */
static void write_unit(const char *name, const char *source, const char *functions)
{
	static int count;
	const char *text = format(".file \"%s\"\n.section .note.GNU-stack\n.text\n", source);

	for (char *rest = (char *)format("%s", functions), *word; (word = strsep(&rest, " "));) {
		if (*word == '+')
			text = format("%s.globl %s\n", text, ++word);
		text = format("%s.type %s, %%function\n%s: .long %d\n.size %s, 4\n", text, word,
			      word, ++count, word);
	}
	write_file(format("%s.s", name), text);
}

static void link_units(const char *flags)
{
	shell("gcc -shared -nostdlib ?.s -o units.so %s", flags);
	load("units.so");
}

static void test_clones_and_fragments_are_their_function(void **state)
{
	write_unit("a", "a.c",
		   "+f f.cold f.cold.1 f.part.0 f.isra.0 f.constprop.0.isra.0.cold f.org.0 f.warm "
		   "f.__part.2 f.specialized.1 f.avx2.0 f.arch_haswell g.isra.0 g.isra.0.cold "
		   "h.cold f._omp_fn.0");
	link_units("");
	assert_string_equal(shown("^[fgh]"),
			    "f; f; f; f; f; f; f; f; f; f; f; f; g; g; h.cold; f._omp_fn.0; ");
}

static void test_a_dot_of_the_source_starts_no_suffix(void **state)
{
	write_unit("a", "a", "list.clone list.part task.resume task.warm");
	link_units("");
	assert_string_equal(shown("^(list|task)"),
			    "list.clone; list.part; task.resume; task.warm; ");

	write_unit("a", "go.go", "runtime.main main.cold main.resume");
	write_unit("b", "b.c", "+main parse parse.cold");
	link_units("");
	assert_string_equal(shown("^(main|parse)"), "main.cold; main.resume; main; parse; parse; ");
}

/* An L also ends some identifiers, and starts a template's constant. */
static void test_only_statics_are_told_apart_by_their_files(void **state)
{
	static const char *const clones =
		"_ZN3URL3getEv.isra.0 _ZN1AIL1E5EE3getEv.isra.0 _ZN1nL3getEv.isra.0 "
		"_Z3runIZN1nL1fEvE1TEvv.isra.0";

	write_unit("a", "a.cc", clones);
	write_unit("b", "b.cc", clones);
	link_units("");
	assert_string_equal(shown("^_Z"),
			    "URL::get; A<(E)5>::get; n::get [a.cc]; run<n::f()::T> [a.cc]; "
			    "URL::get; A<(E)5>::get; n::get [b.cc]; run<n::f()::T> [b.cc]; ");
}

static void test_statics_keep_their_own_parts(void **state)
{
	static const char *const linkers[] = { "bfd", "lld" };

	skip_without("ld.lld");
	write_unit("a", "a.c", "f f.cold");
	write_unit("b", "one/util.c", "f f.constprop.0");
	write_unit("c", "two/util.c", "f f.cold");
	write_unit("d", "d.c", "+f f.cold");
	for (size_t i = 0; i < COUNT_OF(linkers); i++) {
		link_units(format("-fuse-ld=%s", linkers[i]));
		assert_string_equal(shown("^f"), "f [a.c]; f [a.c]; f [util.c #1]; f [util.c #1]; "
						 "f [util.c #2]; f [util.c #2]; f; f; ");
	}
	/* That drops the files' names, so a fragment could be of any of them. */
	shell("strip --strip-debug units.so");
	load("units.so");
	assert_matches(shown("^f"),
		       "^f .#1.; f.cold; f .#2.; f .#[0-9].; f .#3.; f.cold; f; f.cold; $");
}

static void test_statics_that_link_time_optimisation_renamed(void **state)
{
	write_unit("a", "<artificial>",
		   "f.lto_priv.0 f.lto_priv.0.cold f.lto_priv.1 +g.llvm.123 g.cold.1");
	link_units("");
	assert_string_equal(shown("^[fg]"), "f [#1]; f [#1]; f [#2]; g; g; ");
}

static void test_cpp_namesakes(void **state)
{
	write_unit(
		"a", "a.cc",
		"+_ZN1A3putEi _ZN1A3putEi.cold +_ZN1A3putEd +_ZN1A3getEv +_ZNK1A3getEv +_ZN1A4onlyEi "
		"+_ZN1AD0Ev +_ZN1AD2Ev _ZL4stepi _ZN1A6inlineEv.isra.0");
	write_unit("b", "b.cc", "_ZL4stepi _ZN1A6inlineEv.isra.0");
	link_units("");
	assert_string_equal(
		shown("^_Z"),
		"A::put(int); A::put(int); A::put(double); A::get(); A::get() const; "
		"A::only; A::~A; A::~A; step [a.cc]; A::inline; step [b.cc]; A::inline; ");
}

static void test_names_that_need_demangling_to_be_compared(void **state)
{
	write_unit(
		"a", "a.cc",
		"+_ZN1AIiE3putEi +_ZN1AIiE3putEd +_ZN1AIdE3putEi +_ZN1AC2Ei +_ZN1AC2Ed +_ZN1AD2Ev "
		"+_Z1fIiEvT_ +_Z1fi +f");
	link_units("");
	assert_string_equal(shown("^(_Z|f)"),
			    "A<int>::put(int); A<int>::put(double); A<double>::put; "
			    "A::A(int); A::A(double); A::~A; f<int>; f(int); f; ");
}

static void test_rust_instances_and_closures(void **state)
{
	static const char *const manglings[] = { "", "-C symbol-mangling-version=v0" };

	skip_without("rustc");
	write_file(
		"app.rs",
		"#[inline(never)] fn work<T: std::fmt::Debug>(v: T) { println!(\"{:?}\", v) }\n"
		"fn main() { work(1u8); work(1.5f32); (|| work(2u8))(); (|| work(2.5f32))() }\n");
	for (size_t i = 0; i < COUNT_OF(manglings); i++) {
		shell("rustc --emit=obj %s app.rs && gcc -shared -nostdlib app.o -o app.so",
		      manglings[i]);
		load("app.so");
		assert_matches(shown("3app4work"), "^(app::work::[^;]+; ){2}$");
		assert_lacks(shown("3app4work"), "^([^;]+); \\1; $");
		assert_matches(shown("3app4main(28|s?_?0)"), "^(app::main::[^;]+; ){2}$");
		assert_lacks(shown("3app4main(28|s?_?0)"), "^([^;]+); \\1; $");
	}
}

static void test_folded_functions_and_aliases(void **state)
{
	static const char *const linkers[] = { "lld", "gold" };

	skip_without("ld.lld");
	write_file("twins.c", "#define F(name, n) int name(int x) { return x * n; }\n"
			      "F(two_a, 3) F(two_b, 3) F(v, 5) F(w, 5) F(x, 5) F(y, 5) F(z, 5)\n"
			      "F(__get, 7) int get(int) __attribute__((alias(\"__get\")));\n"
			      "F(own, 9) int weak(int) __attribute__((weak, alias(\"own\")));\n"
			      "int main(void) { return 0; }\n");
	for (size_t i = 0; i < COUNT_OF(linkers); i++) {
		shell("gcc -O1 -ffunction-sections -fuse-ld=%s -Wl,--icf=all twins.c -o twins",
		      linkers[i]);
		load("twins");
		assert_string_equal(shown("^two_b$"), "two_a | two_b [shared]; ");
		assert_string_equal(shown("^z$"), "v | w | x | +2 [shared]; ");
		assert_string_equal(shown("^__get$"), "get; ");
		assert_string_equal(shown("^weak$"), "own; ");
	}
}

static void test_a_part_takes_the_alias_that_its_function_is_shown_under(void **state)
{
	write_unit("a", "a.c", "__libc_get __libc_get.cold");
	shell("echo '.globl get, fetch; .set get, __libc_get; .set fetch, __libc_get' >>a.s");
	link_units("-fuse-ld=bfd");
	assert_string_equal(shown("^__libc"), "get; get; ");
}

static void test_the_kernels_parts_and_statics(void **state)
{
	write_file("kallsyms", "1000 T read\n1010 t read.cold\n1020 t show\n1030 t show\n"
			       "1040 t show.cold\n1050 t show.isra.0\t[disk]\n");
	auto_fclose FILE *file = fopen("kallsyms", "re");

	elf_symbols_deinit(&symbols);
	kallsyms_read(&symbols.named, file, &(struct kallsyms_request){ 0 });
	identities_find_by_name(&symbols.identities, &symbols.named);
	assert_string_equal(shown_at(0x1010), "read");
	assert_string_equal(shown_at(0x1020), "show [#1]");
	assert_string_equal(shown_at(0x1030), "show [#2]");
	assert_string_equal(shown_at(0x1040), "show.cold");
	assert_string_equal(shown_at(0x1050), "show");
}

static void test_the_c_runtime_is_not_blamed_for_stripped_code(void **state)
{
	write_file("vendor.c",
		   "static __attribute__((noinline)) int hidden(int x) { return x * x; }\n"
		   "int main(int count, char **words) { return hidden(count); }\n");
	shell("gcc -O1 -c -fno-asynchronous-unwind-tables -fno-unwind-tables vendor.c && gcc vendor.o -o whole");
	shell("strip --strip-unneeded vendor.o && gcc vendor.o -o stripped");
	load("stripped");
	loaded = "whole";
	assert_string_equal(shown("^(hidden|main)$"), "nothing; main; ");
}

static void test_nor_is_it_blamed_where_an_optimiser_has_given_it_a_size(void **state)
{
	write_unit("a", "crtstuff.c", "frame_dummy frame_dummy.cold frame_dummy_count");
	write_file("b.s", ".type frame_dummy, %function\nframe_dummy: .zero 4096\n"
			  ".size frame_dummy, 4096\n.section .note.GNU-stack\n");
	link_units("");
	assert_string_equal(shown("^frame_dummy"),
			    "frame_dummy; nothing; frame_dummy_count; nothing; ");
}

static void test_assembly_without_a_size_ends_where_its_instructions_do(void **state)
{
	skip_unless(matches(shell("uname -m"), "x86_64"), "it needs x86-64");
	/* Stripping leaves only the global names. */
	write_file("a.s", ".globl copy, next, far, last\n"
			  "copy: jmp 2f\n1: dec %rdx\n2: test %rdx, %rdx\njs late\njnz 1b\nret\n"
			  ".p2align 4\nlate: inc %rax\ncopy_end: ret\nhidden_1: inc %rax\nret\n"
			  "next: jmp hidden_2\n.p2align 4\nhidden_2: inc %rax\nret\n"
			  "far: jmp hidden_4\nhidden_3: inc %rax\nret\nhidden_4: inc %rax\nret\n"
			  "last: jmp *%rax\nhidden_5: ret\n.section .note.GNU-stack\n");
	link_units("");
	skip_unless(is_decodable, "heattop is built without a disassembler");
	shell("strip units.so -o stripped.so");
	load("stripped.so");
	loaded = "units.so";
	assert_string_equal(shown_at(address_of("copy") + 2), "copy");
	assert_string_equal(shown("^(copy_end|next|far|last)$"), "copy; next; far; last; ");
	assert_string_equal(shown("^hidden"), "nothing; nothing; nothing; nothing; nothing; ");
}

static void test_symbols_without_a_size_in_code_that_is_not_decoded(void **state)
{
	skip_unless(matches(shell("uname -m"), "x86_64"), "it needs x86-64");
	write_file("a.s",
		   "copy: nop\nret\nframe_dummy: ret\nret\n__x86.get_pc_thunk.dx: ret\nret\n");
	shell("as --32 a.s -o a.o && ld -m elf_i386 -shared a.o -o a.so");
	load("a.so");
	assert_string_equal(shown_at(address_of("copy") + 1), "copy");
	assert_string_equal(shown("^(frame_dummy|__x86)"), "nothing; nothing; ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_clones_and_fragments_are_their_function),
		TEST(test_a_dot_of_the_source_starts_no_suffix),
		TEST(test_only_statics_are_told_apart_by_their_files),
		TEST(test_statics_keep_their_own_parts),
		TEST(test_statics_that_link_time_optimisation_renamed),
		TEST(test_cpp_namesakes),
		TEST(test_names_that_need_demangling_to_be_compared),
		TEST(test_rust_instances_and_closures),
		TEST(test_folded_functions_and_aliases),
		TEST(test_a_part_takes_the_alias_that_its_function_is_shown_under),
		TEST(test_the_kernels_parts_and_statics),
		TEST(test_the_c_runtime_is_not_blamed_for_stripped_code),
		TEST(test_nor_is_it_blamed_where_an_optimiser_has_given_it_a_size),
		TEST(test_assembly_without_a_size_ends_where_its_instructions_do),
		TEST(test_symbols_without_a_size_in_code_that_is_not_decoded),
	};

	return RUN_TESTS(tests);
}
