# One makefile for the whole tree. Each area adds to these variables in its own fragment.

# A target with flags of its own must repeat these, as in foo_CFLAGS = $(AM_CFLAGS) ...
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/include -I$(srcdir)/src \
	$(CJSON_CFLAGS) $(UUID_CFLAGS) $(XXHASH_CFLAGS) $(ZSTD_CFLAGS)
AM_CFLAGS = $(KILN_CFLAGS) $(KILN_WARNINGS) $(WERROR) $(SANITIZERS)
AM_LDFLAGS =
ARFLAGS = cr
AM_MAKEFLAGS = --no-print-directory

# The LDFLAGS of a program that is never installed: a real executable, not a libtool script.
UNINSTALLED = $(AM_LDFLAGS) -no-install

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
check_LTLIBRARIES =
dist_bin_SCRIPTS =
dist_man_MANS =
dist_doc_DATA =
noinst_HEADERS =
BUILT_SOURCES =
CLEANFILES =
DISTCLEANFILES =
EXTRA_DIST =
TESTS =
PHONY =
LINT_CPPFLAGS = $(PEERS_CFLAGS) \
	$(CJSON_CFLAGS) $(CHECK_CFLAGS) $(HDF5_CFLAGS) $(NETCDF_CFLAGS) $(PNG_CFLAGS)

include_HEADERS = include/kiln.h
pkgconfig_DATA = kiln.pc

# The library's code with its internal symbols, for unit tests.
noinst_LTLIBRARIES = libkiln-core.la
libkiln_core_la_SOURCES =
libkiln_core_la_LIBADD = $(CJSON_LIBS) $(UUID_LIBS) $(XXHASH_LIBS) $(ZSTD_LIBS) -lm

# Visibility is hidden, so this exports only what kiln.h marks.
lib_LTLIBRARIES = libkiln.la
libkiln_la_SOURCES =
libkiln_la_LIBADD = libkiln-core.la
libkiln_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined

include src/library.am
include src/cli/cli.am
include src/cli/convert/convert.am
include src/fortran/fortran.am
include src/python/python.am
include src/cmake/cmake.am
include tests/unit/unit.am
include tests/mpi/mpi.am
include tests/cli/cli.am
include tests/exchange/exchange.am
include tests/faults/faults.am
include tests/damage/damage.am
include tests/fuzz/fuzz.am
include tests/languages/languages.am
include tests/bench/bench.am
include doc/doc.am

# Fragments list only what they compile. The rest is found by its name, which keeps out the products
# of a build in the source tree.
DIST_SUFFIXES = h inc c cc cpp f90 F90 py pyi typed sh bash sbatch in txt md png svg
EXTRA_DIST += .ci .clang-format .clang-tidy .flake8 CHANGELOG.md scripts
dist-hook:
	for suffix in $(DIST_SUFFIXES); do \
		(cd $(srcdir) && find doc src tests -type f -name "*.$$suffix"); \
	done | tar -C $(srcdir) -cf - -T - | tar -C $(distdir) -xf -
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

# What scripts/lint gives clang-tidy. Other projects' headers become system headers.
lint-flags:
	@echo -I. $(AM_CPPFLAGS) -I$(srcdir)/tests -std=c11 $(KILN_WARNINGS) -Wno-unknown-warning-option
	@for flag in $$($(CC) -show) $(LINT_CPPFLAGS); do \
		case $$flag in -I*) echo "-isystem $${flag#-I}" ;; esac; \
	done

# scripts/test counts the cases in these.
test-logs:
	@cat $(TEST_LOGS) </dev/null

.PHONY: lint-flags test-logs $(PHONY)
