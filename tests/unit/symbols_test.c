/* Names from files, held against binutils. */
#include "tests/support/support.h"

#include "debuginfo/debug_file.h"
#include "dso/dso.h"
#include "elf/demangle.h"
#include "elf/elf_symbols.h"
#include "kernel/kallsyms.h"
#include "os/file.h"
#include "os/safe_open.h"

#include <fcntl.h>
#include <inttypes.h>

static struct elf_symbols symbols;

static void load(const char *path)
{
	auto_close int fd = open_regular(path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	elf_symbols_deinit(&symbols);
	assert_true(elf_file_open(&file, fd));
	elf_symbols_read(&symbols, &file, NULL);
}

static const char *name_at(uint64_t address)
{
	const char *name;

	return elf_symbols_find(&symbols, address, &name) ? name : "nothing";
}

static uint64_t address_in(const char *file, const char *name)
{
	return strtoull(shell("nm %s | awk '$3 ~ /^%s(@@|$)/'", file, name), NULL, 16);
}

static void test_every_function_of_libc_and_libstdcxx_is_as_nm_has_it(void **state)
{
	static const char *const names[] = { "libc.so.6", "libstdc++.so.6" };

	skip_without("g++");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		/* A line for each address: its size, then all of its names. */
		char *rest = (char *)shell(
			"nm -DS --defined-only %s | awk 'NF == 4 && $3 ~ /[TWi]/ { sub(/@.*/, \"\", $4); "
			"all[$1 \" \" $2] = all[$1 \" \" $2] \" \" $4 } END { for (key in all) print key all[key] \" \" }'",
			system_library(names[i]));
		size_t checked = 0;

		load(system_library(names[i]));
		for (char *line; (line = strsep(&rest, "\n")) && *line; checked++) {
			uint64_t start = strtoull(line, &line, 16),
				 size = strtoull(line, &line, 16);
			const char *name = name_at(start);

			if (!strstr(line, format(" %s ", name)) ||
			    name_at(start + size - 1) != name || name_at(start + size) == name)
				give_up("%#" PRIx64 " is %s, and nm says%s", start, name, line);
		}
		assert_between(checked, 1500, 1e5);
	}
}

static void test_of_several_aliases_the_one_that_people_know(void **state)
{
	static const char *const names[] = { "malloc",   "free",   "read",
					     "open",     "printf", "pthread_mutex_lock",
					     "nanosleep" };

	skip_without("g++");
	load(system_library("libc.so.6"));
	for (size_t i = 0; i < COUNT_OF(names); i++)
		assert_string_equal(
			name_at(address_in(format("-D %s", system_library("libc.so.6")), names[i])),
			names[i]);
}

static void compare_with_addr2line(const char *path, int fd)
{
	struct dwarf_info *info = dwarf_info_load(fd, -1);
	size_t checked = 0, inlined = 0;

	assert_non_null(info);
	load(path);
	auto_buffer struct buffer addresses = { 0 };

	for (int i = 0; i < 400; i++) {
		const struct symbol *symbol =
			&symbols.named.symbols.items[draw(symbols.named.symbols.count)];

		buffer_printf(&addresses, "%" PRIx64 " ",
			      symbol->start + draw(MAX(symbol->size, 1)));
	}
	/* A line for each address: itself, its source line, and how many functions it is in. */
	char *rest = (char *)shell(
		"addr2line -aie %s %s | awk -F : '/^0x/ { if (n) print a, l, n; a = $1; n = 0; next } "
		"!n++ { l = $2 + 0 } END { print a, l, n }'",
		path, addresses.bytes);

	for (char *line; (line = strsep(&rest, "\n")) && *line; checked++) {
		struct source_position *place = xcalloc(1, sizeof *place);

		dwarf_info_look_up(info, strtoull(line, &line, 16), place);
		assert_int_equal(place->line, strtol(line, &line, 10));
		assert_int_equal(place->inlined.count + 1, strtoul(line, &line, 10));
		inlined += place->inlined.count > 0;
		source_position_destroy(place);
	}
	assert_int_equal(checked, 400);
	assert_between(inlined, 10, 400);
	dwarf_info_destroy(info);
}

static void test_lines_and_inlined_functions_of_libc_are_as_addr2line_has_them(void **state)
{
	skip_without("g++");
	CLEANUP(debug_search_deinit)
	struct debug_search search = { &(struct symbol_options){ 0 }, -1,
				       system_library("libc.so.6") };
	auto_close int fd = open_regular(search.path);
	CLEANUP(elf_file_close) struct elf_file file = { 0 };

	assert_true(elf_file_open(&file, fd));
	struct build_id id = elf_file_build_id(&file);
	const char *digits = format("%s", build_id_format(&id).text);

	skip_unless(access(format("/usr/lib/debug/.build-id/%.2s/%s.debug", digits, digits + 2),
			   R_OK) == 0,
		    "libc's debug file is not installed");
	auto_close int debug = debug_file_find(&search, &file);

	assert_true(debug >= 0);
	compare_with_addr2line(search.found, debug);
}

static void test_and_those_of_libstdcxxs_templates(void **state)
{
	skip_without("g++");
	write_file(
		"maps.cc",
		"#include <map>\n#include <string>\n#include <vector>\n"
		"int main(int n, char **a) { std::map<std::string, std::vector<int>> m; while (n--) m[a[n]].push_back(n); return m.size(); }\n");
	shell("g++ -O2 -g maps.cc -o maps");
	auto_close int fd = open_regular("maps");

	compare_with_addr2line("maps", fd);
}

static void test_plt_stubs_in_every_layout(void **state)
{
	static const char *const flags[] = {
		"",     "-Wl,-z,now",  "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld",
		"-m32", "-m32 -no-pie"
	};

	skip_unless(matches(shell("uname -m"), "x86_64"), "it needs x86-64");
	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		if (i && attempt("gcc -O2 $PROGRAMS/shares.c %s -o shares", flags[i]).status)
			continue; /* that linker or word size is not installed */
		build("shares", "shares", flags[i]);
		load("shares");
		uint64_t stub = strtoull(shell("objdump -d shares | grep '<puts@plt>:'"), NULL, 16);

		assert_string_equal(name_at(stub), "puts@plt");
		assert_string_equal(name_at(stub + 7), "puts@plt");
		assert_string_not_equal(name_at(stub - 1), "puts@plt");
	}
	build("shares", "static", "-static");
	load("static");
	assert_non_null(memmem(symbols.guessed.names.bytes, symbols.guessed.names.length,
			       "strlen@plt", sizeof "strlen@plt"));
}

static void test_a_symbol_without_a_size_ends_at_the_next_and_a_label_is_none(void **state)
{
	write_file(
		"code.s",
		".text\n.globl bare\nbare: nop\nret\n.balign 16\n.type sized, %function\nsized: .skip 4\nlabel: .skip 4\n"
		".size sized, . - sized\n.skip 8\nlast: ret\n");
	shell("gcc -shared -nostdlib code.s -o code.so");
	uint64_t start = address_in("code.so", "bare");

	load("code.so");
	assert_string_equal(name_at(start + 1), "bare");
	assert_string_equal(name_at(start + 22), "sized");
	assert_string_equal(name_at(start + 24), "nothing");
	assert_string_equal(name_at(start + 32), "last");
	assert_string_equal(name_at(start + 36), "nothing");
	shell("strip code.so");
	load("code.so");
	assert_string_equal(name_at(start + 22), "nothing");
}

static void test_a_file_without_section_headers(void **state)
{
	build("plugin", "plugin.so", "-shared -fPIC");
	uint64_t exported = address_in("plugin.so", "plugin_run"),
		 hidden = address_in("plugin.so", "hot");
	auto_close int fd = open("plugin.so", O_RDWR);

	assert_int_equal(pwrite(fd, &(Elf64_Off){ 0 }, 8, offsetof(Elf64_Ehdr, e_shoff)), 8);
	assert_int_equal(pwrite(fd, &(uint32_t){ 0 }, 4, offsetof(Elf64_Ehdr, e_shnum)), 4);
	load("plugin.so");
	assert_string_equal(name_at(exported), "plugin_run");
	assert_string_equal(name_at(hidden + 1), "");
	struct cfi *cfi = cfi_load(fd);
	auto_free Dwarf_Frame *row = cfi_row(cfi, hidden);

	assert_non_null(row);
	cfi_destroy(cfi);
}

static bool read_everything(int fd, uint64_t address)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct frame_section section;

	if (!elf_file_open(&file, fd))
		return false;
	struct cfi *cfi = cfi_load(fd);

	elf_symbols_deinit(&symbols);
	elf_symbols_read(&symbols, &file, NULL);
	elf_file_build_id(&file);
	go_table_destroy(go_table_load(&file));
	free(cfi_row(cfi, address));
	cfi_entry(cfi, address, &section);
	cfi_destroy(cfi);
	return text_equal(name_at(address), "half");
}

static void test_a_damaged_or_cut_file_costs_only_its_own_names(void **state)
{
	build("shares", "shares", "");
	auto_close int fd = open("shares", O_RDWR);
	size_t size = (size_t)lseek(fd, 0, SEEK_END), named = 0;
	auto_free uint8_t *whole = xmalloc(size), *damaged = xmalloc(size);
	uint64_t half = address_in("shares", "half");

	file_read_at(fd, whole, size, 0);
	for (int round = 0; round < 3000; round++) {
		memcpy(damaged, whole, size);
		for (int i = 0; i < 30; i++)
			damaged[draw(size)] = (uint8_t)draw(256);
		assert_int_equal(pwrite(fd, damaged, size, 0), size);
		assert_int_equal(ftruncate(fd, (off_t)(round % 10 ? size : draw(size))), 0);
		named += read_everything(fd, half);
	}
	assert_between(named, 500, 2900);
}

static void test_a_stripped_go_programs_names_and_lines(void **state)
{
	skip_without("go");
	shell("export HOME=${HOME:-$PWD}; go build -o whole $PROGRAMS/spin.go && strip whole -o stripped");
	auto_close int fd = open_regular("stripped");
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	uint64_t address = address_in("whole", "main.middle");
	struct go_function function;
	int32_t line = 0;

	assert_true(elf_file_open(&file, fd));
	struct go_table *table = go_table_load(&file);

	assert_true(go_table_find(table, address + 1, &function));
	assert_string_equal(function.name, "main.middle");
	assert_matches(go_source_line(table, &function, address, &line), "/spin.go$");
	assert_int_equal(line, strtol(shell("grep -n 'func middle' $PROGRAMS/spin.go"), NULL, 10));
	go_table_destroy(table);
}

static const char *demangled(const char *name)
{
	struct buffer out = { 0 };

	demangle(&out, name);
	return keep(buffer_take(&out));
}

static void test_demangling(void **state)
{
	auto_buffer struct buffer bomb = { 0 };

	assert_string_equal(demangled("_ZN4shop4CartIiE3addEi"), "shop::Cart<int>::add");
	assert_string_equal(demangled("_Znwm@plt"), "operator new@plt");
	assert_string_equal(demangled("_ZN4core3fmt5write17h0123456789abcdefE.llvm.42"),
			    "core::fmt::write");
	assert_string_equal(demangled("_RNvNtCs1234_4shop4cart3add"), "shop::cart::add");
	assert_string_equal(demangled("_Zbroken"), "_Zbroken");
	/* Each argument is twice as long as the one before. */
	buffer_add(&bomb, "_Z1fI1aIiiE");
	for (int i = 1; i < 34; i++)
		buffer_printf(&bomb, "S0_IS%c_S%c_E", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i],
			      "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i]);
	buffer_add(&bomb, "Evv");
	assert_string_equal(demangled(bomb.bytes), bomb.bytes);
}

static enum kallsyms_outcome read_kallsyms(void)
{
	auto_fclose FILE *file = fopen("kallsyms", "re");

	return kallsyms_read(&symbols.named, file, &(struct kallsyms_request){ 0 });
}

static void test_kallsyms(void **state)
{
	elf_symbols_deinit(&symbols);
	write_file(
		"kallsyms",
		"0000000000001000 A per_cpu\nffff1000 T _text\nffff1000 T startup\nffff1010 t __cfi_work\nffff1020 t work\r\n"
		"ffff1100 T _etext\nffff2000 D data\nnonsense\nffff9000 t early\t[one]\nffffb000 t bpf_prog_1\t[bpf]\n");
	assert_int_equal(read_kallsyms(), KALLSYMS_READ);
	assert_string_equal(name_at(0xffff1000), "startup");
	assert_string_equal(name_at(0xffff10ff), "work");
	assert_string_equal(name_at(0xffff1100), "nothing");
	assert_string_equal(name_at(0xffff9fff), "early\t[one]");
	assert_string_equal(name_at(0xffffa000), "nothing");
	assert_string_equal(name_at(0xffffb000), "nothing");
	elf_symbols_deinit(&symbols);
	write_file("kallsyms", "0000000000000000 T _text\n");
	assert_int_equal(read_kallsyms(), KALLSYMS_HIDDEN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_every_function_of_libc_and_libstdcxx_is_as_nm_has_it),
		TEST(test_of_several_aliases_the_one_that_people_know),
		TEST(test_lines_and_inlined_functions_of_libc_are_as_addr2line_has_them),
		TEST(test_and_those_of_libstdcxxs_templates),
		TEST(test_plt_stubs_in_every_layout),
		TEST(test_a_symbol_without_a_size_ends_at_the_next_and_a_label_is_none),
		TEST(test_a_file_without_section_headers),
		TEST(test_a_damaged_or_cut_file_costs_only_its_own_names),
		TEST(test_a_stripped_go_programs_names_and_lines),
		TEST(test_demangling),
		TEST(test_kallsyms),
	};

	return RUN_TESTS(tests);
}
