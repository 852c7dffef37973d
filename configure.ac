AC_PREREQ([2.69])
AC_INIT([Kiln], [0.1.0], [], [kiln])
AC_CONFIG_SRCDIR([include/kiln.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AC_CONFIG_HEADERS([config.h:build-aux/config.h.in])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl KILN_MISSING(WHAT, DEBIAN-PACKAGE)
AC_DEFUN([KILN_MISSING], [AC_MSG_ERROR([$1 was not found; on Debian, install $2])])

dnl KILN_REQUIRE(PREFIX, MODULE, DEBIAN-PACKAGE)
AC_DEFUN([KILN_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [KILN_MISSING([$2], [$3])])])

dnl KILN_OPTIONAL(NAME, PREFIX, MODULE, DEBIAN-PACKAGE, PURPOSE) gives --with-NAME, and HAVE_PREFIX
dnl as both a macro and an Automake conditional.
AC_DEFUN([KILN_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--with-$1], [$5 (default: if found)])], [], [with_$1=auto])
AS_IF([test "$with_$1" != no],
      [PKG_CHECK_MODULES([$2], [$3],
                         [with_$1=yes
                          AC_DEFINE([HAVE_$2], [1], [Define to build $5.])],
                         [AS_IF([test "$with_$1" = yes], [KILN_MISSING([$3], [$4])])
                          with_$1=no])])
AM_CONDITIONAL([HAVE_$2], [test "$with_$1" = yes])
])

# Compilers: the MPI wrappers.

AC_ARG_VAR([MPICC], [the MPI C compiler wrapper, used in place of CC (default: mpicc)])
: "${MPICC:=mpicc}"
AS_IF([command -v "${MPICC%% *}" >/dev/null], [],
      [KILN_MISSING([the MPI compiler $MPICC (MPICC names another)], [libopenmpi-dev])])
CC=$MPICC
AC_PROG_CC
AC_SYS_LARGEFILE
AC_CACHE_CHECK([for MPI 3], [kiln_cv_mpi3],
    [AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>]],
                                     [[MPI_Request request;
                                       return MPI_Ibarrier(MPI_COMM_WORLD, &request);]])],
                    [kiln_cv_mpi3=yes], [kiln_cv_mpi3=no])])
AS_IF([test "$kiln_cv_mpi3" = no], [KILN_MISSING([MPI 3 behind $MPICC], [libopenmpi-dev])])

# Fortran, if there is a compiler that passes descriptors to C as Fortran 2018 says.

AC_ARG_WITH([fortran], [AS_HELP_STRING([--with-fortran], [the Fortran module (default: if found)])],
            [], [with_fortran=auto])
AC_ARG_VAR([MPIFC], [the MPI Fortran wrapper, in place of FC (default: the mpifort of MPICC)])
: "${MPIFC:=$(echo "$MPICC" | sed 's|\(.*\)mpicc|\1mpifort|')}"
FC=$MPIFC
AS_IF([test "$with_fortran" = no], [FC=false])
AC_PROG_FC
AC_CACHE_CHECK([for Fortran 2018 with mpi_f08], [kiln_cv_fortran],
    [cat >conftest.F90 <<'END'
#if defined(__GFORTRAN__) && __GNUC__ < 12
#error "older releases pass wrong descriptors"
#endif
use mpi_f08
interface
    subroutine describe(text, array) bind(c)
        character(*), intent(in), optional :: text
        type(*), intent(in) :: array(..)
    end subroutine
end interface
call MPI_Init()
end
END
     AS_IF([$FC $FCFLAGS $LDFLAGS -o conftest conftest.F90 >&AS_MESSAGE_LOG_FD 2>&1],
           [kiln_cv_fortran=yes], [kiln_cv_fortran=no])])
AS_IF([test "$with_fortran.$kiln_cv_fortran" = yes.no],
      [KILN_MISSING([Fortran 2018 with mpi_f08 behind $MPIFC (gfortran 12 or newer)], [gfortran])])
with_fortran=$kiln_cv_fortran
AM_CONDITIONAL([HAVE_FORTRAN], [test "$with_fortran" = yes])
AS_IF([test "$with_fortran" = no], [FC=no], [test "$ac_cv_fc_compiler_gnu" = yes],
      [KILN_FCFLAGS="-std=f2018 -O2 -ffp-contract=off -Wall -Wextra -Wno-compare-reals"
       # The descriptors must be this compiler's, whichever compiles the C.
       kiln_binding=$($FC -print-file-name=include/ISO_Fortran_binding.h)
       AC_CONFIG_LINKS([ISO_Fortran_binding.h:$kiln_binding])])
AC_SUBST([KILN_FCFLAGS])
AC_SUBST([fmoddir], ['${libdir}/kiln/fortran'])

# Python. The package goes where the interpreter looks below the prefix, if it looks there at all.

AC_ARG_WITH([python], [AS_HELP_STRING([--with-python], [the Python package (default: if found)])],
            [], [with_python=auto])
AC_ARG_VAR([PYTHON], [the Python interpreter (default: python3)])
AC_ARG_VAR([pythondir], [where the Python package is installed])
: "${PYTHON:=python3}"
AS_IF([test "$with_python" = no], [],
      [kiln_site=$($PYTHON -c '
import os, site, sys
assert sys.version_info >= (3, 9)
prefix = os.path.abspath(sys.argv.pop())
below = (os.path.relpath(path, prefix) for path in site.getsitepackages())
usual = "lib/python{}.{}/site-packages".format(*sys.version_info)
print(next((path for path in below if path.startswith("lib")), usual))
' "$(test "$prefix" = NONE && echo "$ac_default_prefix" || echo "$prefix")" 2>&AS_MESSAGE_LOG_FD)],
      [with_python=yes
       test -n "$pythondir" || pythondir='${prefix}'/$kiln_site],
      [test "$with_python" = yes], [KILN_MISSING([Python 3.9 or newer as $PYTHON], [python3])],
      [with_python=no])
AM_CONDITIONAL([HAVE_PYTHON], [test "$with_python" = yes])

AM_PROG_AR
LT_INIT([disable-static])

# Libraries.

m4_ifndef([PKG_CHECK_MODULES], [m4_fatal([pkg.m4 was not found; on Debian, install pkgconf])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [KILN_MISSING([pkg-config], [pkgconf])])
PKG_INSTALLDIR

KILN_REQUIRE([CJSON], [libcjson >= 1.7.13], [libcjson-dev])
KILN_REQUIRE([UUID], [uuid], [uuid-dev])
KILN_REQUIRE([XXHASH], [libxxhash >= 0.8.0], [libxxhash-dev])
KILN_REQUIRE([ZSTD], [libzstd >= 1.4.0], [libzstd-dev])

# Only x86 builds of xxHash have the entry point that picks AVX2 or AVX-512 at run time.
AC_CACHE_CHECK([for XXH3_64bits_dispatch], [kiln_cv_xxh3_dispatch],
    [kiln_cppflags=$CPPFLAGS kiln_libs=$LIBS
     CPPFLAGS="$XXHASH_CFLAGS $CPPFLAGS" LIBS="$XXHASH_LIBS $LIBS"
     AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <xxh_x86dispatch.h>]],
                                     [[return XXH3_64bits_dispatch("", 0) == 0;]])],
                    [kiln_cv_xxh3_dispatch=yes], [kiln_cv_xxh3_dispatch=no])
     CPPFLAGS=$kiln_cppflags LIBS=$kiln_libs])
AS_IF([test "$kiln_cv_xxh3_dispatch" = yes],
      [AC_DEFINE([HAVE_XXH3_DISPATCH], [1], [Define if xxHash has XXH3_64bits_dispatch.])])

KILN_OPTIONAL([check], [CHECK], [check], [check], [the unit tests])

# An MPI from conda or Spack can bring GNU libiconv's header, which hides the C library's.
AC_CHECK_DECL([libiconv], [AC_SUBST([ICONV_LIBS], [-liconv])], [], [#include <iconv.h>])

# Only kiln-convert links these. Debian's plain "hdf5" may be an MPI build, which must not meet
# the serial one that netCDF loads.
kiln_hdf5=hdf5
PKG_CHECK_EXISTS([hdf5-serial], [kiln_hdf5=hdf5-serial])
KILN_OPTIONAL([hdf5], [HDF5], [$kiln_hdf5 >= 1.10.2], [libhdf5-dev], [HDF5 import and export])
AS_IF([test "$with_hdf5" = no],
      [AS_IF([test "$with_netcdf" = yes],
             [KILN_MISSING([HDF5, which netCDF needs,], [libhdf5-dev])])
       with_netcdf=no])
KILN_OPTIONAL([netcdf], [NETCDF], [netcdf >= 4.6], [libnetcdf-dev], [netCDF import and export])
KILN_OPTIONAL([png], [PNG], [libpng >= 1.6], [libpng-dev], [kiln plot])

# Flags. The user's CFLAGS come after these, so they can choose another -O.

# Contraction into fused multiply-adds would make error bounds depend on the machine.
KILN_CFLAGS="-std=c11 -O2 -pthread -ffp-contract=off -fvisibility=hidden"
KILN_WARNINGS="-Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla"
AS_IF([$CC -Werror -Wformat -Wformat-truncation -E -x c /dev/null >/dev/null 2>&1],
      [KILN_WARNINGS="$KILN_WARNINGS -Wno-format-truncation"])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [check addresses and undefined behaviour at run time])])
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])

AC_SUBST([KILN_CFLAGS])
AC_SUBST([KILN_WARNINGS])
AC_SUBST([WERROR])
AC_SUBST([SANITIZERS])

# A program built through pkg-config finds the library on every node, with no LD_LIBRARY_PATH.
AS_CASE([$prefix], [/usr | /usr/], [], [PC_RPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([PC_RPATH])

AC_CONFIG_FILES([Makefile kiln.pc:src/kiln.pc.in kiln-fortran.pc:src/fortran/kiln-fortran.pc.in])
AC_OUTPUT

AC_MSG_NOTICE([Kiln $PACKAGE_VERSION will be installed in $prefix
  MPI compiler  $CC
  HDF5          $with_hdf5
  netCDF        $with_netcdf
  libpng        $with_png
  Fortran       $with_fortran
  Python        $with_python
  unit tests    $with_check])
