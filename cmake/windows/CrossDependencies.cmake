# The libraries for a cross build, from what scripts/windows has put in DISPATCHPROBE_CROSS_DEPENDENCIES. Each target
# has the name that its package would give it.
enable_language(C)
set(fetched ${DISPATCHPROBE_CROSS_DEPENDENCIES})

function(cross_library name alias headers)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${name} SYSTEM PUBLIC ${headers})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  add_library(${alias} ALIAS ${name})
endfunction()

foreach(name CLI11::CLI11 cereal::cereal nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${fetched}/include)
endforeach()

add_library(ZLIB::ZLIB INTERFACE IMPORTED)
target_link_libraries(ZLIB::ZLIB INTERFACE z)

cross_library(cross_fmt fmt::fmt ${fetched}/fmtlib/include ${fetched}/fmtlib/src/format.cc)

cross_library(cross_simdjson simdjson::simdjson ${fetched}/simdjson/singleheader
              ${fetched}/simdjson/singleheader/simdjson.cpp)
# g++ cannot align the stack for AVX on Windows, so SSE4.2 is the widest that is safe.
target_compile_definitions(cross_simdjson PUBLIC SIMDJSON_IMPLEMENTATION_HASWELL=0 SIMDJSON_IMPLEMENTATION_ICELAKE=0)

cross_library(cross_sqlite SQLite::SQLite3 ${fetched}/sqlite3 ${fetched}/sqlite3/sqlite3.c)
target_compile_definitions(cross_sqlite PRIVATE SQLITE_OMIT_LOAD_EXTENSION)

file(GLOB zstd_sources ${fetched}/libzstd/lib/common/*.c ${fetched}/libzstd/lib/*compress/*.c)
cross_library(cross_zstd dispatchprobe_zstd ${fetched}/libzstd/lib ${zstd_sources})
target_compile_definitions(cross_zstd PRIVATE ZSTD_DISABLE_ASM DYNAMIC_BMI2=0 $<$<CONFIG:Debug>:ZSTD_NO_INLINE>)

# With zlib and zstd alone. Its own build is used for its checks of the platform, which are told about our zstd.
foreach(part OPENSSL LIBB2 LZ4 LZMA BZip2 LIBXML2 EXPAT PCREPOSIX PCRE2POSIX CNG TAR CPIO CAT UNZIP XATTR ACL ICONV TEST
        INSTALL WERROR)
  set(ENABLE_${part} OFF CACHE BOOL "")
endforeach()
set(ZSTD_INCLUDE_DIR ${fetched}/libzstd/lib CACHE PATH "")
set(ZSTD_LIBRARY dispatchprobe_zstd CACHE STRING "")
set(HAVE_LIBZSTD ON CACHE BOOL "")
set(HAVE_LIBZSTD_COMPRESSOR OFF CACHE BOOL "")
set(HAVE_ZSTD_compressStream OFF CACHE BOOL "")
add_subdirectory(${fetched}/libarchive ${PROJECT_BINARY_DIR}/libarchive EXCLUDE_FROM_ALL)
set_target_properties(archive_static PROPERTIES UNITY_BUILD OFF)
target_compile_options(archive_static PRIVATE -w)
target_compile_definitions(archive_static INTERFACE LIBARCHIVE_STATIC)
target_include_directories(archive_static SYSTEM INTERFACE ${fetched}/libarchive/libarchive)
add_library(LibArchive::LibArchive ALIAS archive_static)

if(DISPATCHPROBE_TESTS)
  set(gtest ${fetched}/googletest/googletest)
  set(gmock ${fetched}/googletest/googlemock)
  set(regex ${PROJECT_SOURCE_DIR}/tests/support/posix_regex)
  cross_library(cross_gtest GTest::gtest "${gtest}/include;${gtest};${regex}" ${gtest}/src/gtest-all.cc
                ${regex}/regex_windows.cpp)
  target_compile_definitions(cross_gtest PUBLIC GTEST_HAS_POSIX_RE=1)
  cross_library(cross_gtest_main GTest::gtest_main ${gtest}/include ${gtest}/src/gtest_main.cc)
  cross_library(cross_gmock GTest::gmock "${gmock}/include;${gmock}" ${gmock}/src/gmock-all.cc)
  target_link_libraries(cross_gtest_main PUBLIC cross_gtest)
  target_link_libraries(cross_gmock PUBLIC cross_gtest)
endif()
