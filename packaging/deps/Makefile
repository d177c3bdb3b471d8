# Static libraries for one release target. build.sh runs this beside the unpacked sources.
# Most libraries are compiled directly: their configure scripts take longer than their code.

CC := $(TOOLS)gcc
AR := $(TOOLS)ar
ARCH := $(lastword $(subst -, ,$(TARGET)))
WINDOWS := $(filter windows-%,$(TARGET))
COMMON := -DNDEBUG -ffunction-sections -fdata-sections -w -pipe \
	$(if $(WINDOWS),-D_WIN32_WINNT=0x0601,-fPIC -fstack-protector-strong)
OPTIMIZE := -O2
have = $(patsubst %,-DHAVE_%=1,$1)

DIRECT := sqlite3 pcre2-8 zstd archive lzma lz4 z bz2 jansson yaml xxhash
all: $(patsubst %,out/lib/lib%.a,curl $(DIRECT) nettle isal)

out/lib out/include:
	mkdir -p $@

# SQLite only answers small queries, so it gets the quicker compile.
sqlite3_SOURCES := sqlite3/sqlite3.c
sqlite3_HEADERS := sqlite3/sqlite3.h
sqlite3_FLAGS := -O1 -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_DEPRECATED -DSQLITE_DEFAULT_MEMSTATUS=0
sqlite3/sqlite3.c:
	cd sqlite3 && sh configure --disable-tcl --disable-readline CC=cc && $(MAKE) sqlite3.c CFLAGS=-O0

pcre2-8_SOURCES := $(filter-out %dftables.c %_test.c %fuzzsupport.c %jit_match.c %jit_misc.c %printint.c %ucptables.c, \
	$(wildcard pcre2-8/src/pcre2_*.c)) pcre2-8/src/pcre2_chartables.c
pcre2-8_HEADERS := pcre2-8/src/pcre2.h
pcre2-8_FLAGS := -DHAVE_CONFIG_H -DPCRE2_CODE_UNIT_WIDTH=8 -DPCRE2_STATIC -DSUPPORT_PCRE2_8 -DSUPPORT_UNICODE \
	-DSUPPORT_JIT $(call have,MEMMOVE BUILTIN_MUL_OVERFLOW)
pcre2-8_FIRST := pcre2-8/src/config.h pcre2-8/src/pcre2.h
pcre2-8/src/%.h: pcre2-8/src/%.h.generic
	cp $< $@
pcre2-8/src/pcre2_chartables.c:
	cp $@.dist $@

# cudaenv decodes zstd and never needs its strong compressors, which are most of its compile time.
zstd_SOURCES := $(wildcard $(addprefix zstd/lib/,common/*.c compress/*.c decompress/*.c decompress/*.S))
zstd_HEADERS := zstd/lib/zstd.h zstd/lib/zstd_errors.h
zstd_FLAGS := -DXXH_NAMESPACE=ZSTD_ -DZSTD_LEGACY_SUPPORT=0 \
	$(patsubst %,-DZSTD_EXCLUDE_%_BLOCK_COMPRESSOR,DFAST GREEDY LAZY LAZY2 BTLAZY2 BTOPT BTULTRA)
zstd/lib/decompress/%.o: OPTIMIZE := -O3
zstd/lib/compress/%.o: OPTIMIZE := -O1

archive_SOURCES := $(filter-out $(if $(WINDOWS),%_posix.c,%windows.c),$(wildcard archive/libarchive/*.c))
archive_HEADERS := archive/libarchive/archive.h archive/libarchive/archive_entry.h
archive_FLAGS := -DLIBARCHIVE_STATIC -DLZMA_API_STATIC '-DPLATFORM_CONFIG_H="archive_config.h"' \
	-I. -Iarchive -Iz -Ibz2 -Ilz4/lib -Izstd/lib -Ilzma/src/liblzma/api
archive_FIRST := archive/libarchive/archive_platform.h.gch
archive/libarchive/archive_platform.h.gch:
	$(CC) $(OPTIMIZE) $(COMMON) $(archive_FLAGS) -c $(basename $@) -o $@

LZMA_FILTERS := LZMA1 LZMA2 DELTA X86 POWERPC IA64 ARM ARMTHUMB ARM64 SPARC RISCV
lzma_SOURCES := $(filter-out %gen.c %_small.c,$(wildcard lzma/src/liblzma/*/*.c)) \
	lzma/src/common/tuklib_physmem.c lzma/src/common/tuklib_cpucores.c
lzma_HEADERS := lzma/src/liblzma/api/lzma.h lzma/src/liblzma/api/lzma
lzma_FLAGS := $(addprefix -I,lzma/src/common $(wildcard lzma/src/liblzma/*/)) \
	-DLZMA_API_STATIC -DTUKLIB_SYMBOL_PREFIX=lzma_ -DTUKLIB_FAST_UNALIGNED_ACCESS -DHAVE_VISIBILITY=0 \
	$(call have,STDBOOL_H STDINT_H INTTYPES_H __BUILTIN_BSWAPXX __BUILTIN_ASSUME_ALIGNED FUNC_ATTRIBUTE_CONSTRUCTOR) \
	$(call have,CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 LZIP_DECODER MF_HC3 MF_HC4 MF_BT2 MF_BT3 MF_BT4 ENCODERS DECODERS) \
	$(call have,$(addprefix ENCODER_,$(LZMA_FILTERS)) $(addprefix DECODER_,$(LZMA_FILTERS))) \
	$(if $(filter x86_64,$(ARCH)),$(call have,CPUID_H IMMINTRIN_H USABLE_CLMUL _MM_MOVEMASK_EPI8)) \
	$(if $(WINDOWS),-DMYTHREAD_VISTA,-D_GNU_SOURCE -DMYTHREAD_POSIX -DTUKLIB_PHYSMEM_SYSCONF \
		-DTUKLIB_CPUCORES_SCHED_GETAFFINITY $(call have,CLOCK_GETTIME CLOCK_MONOTONIC PTHREAD_CONDATTR_SETCLOCK))
lzma_FIRST := lzma/src/liblzma/common/common.h.gch
lzma/src/liblzma/common/common.h.gch:
	$(CC) $(OPTIMIZE) $(COMMON) $(lzma_FLAGS) -c $(basename $@) -o $@

lz4_SOURCES := $(addprefix lz4/lib/,lz4.c lz4hc.c lz4frame.c xxhash.c)
lz4_HEADERS := $(addprefix lz4/lib/,lz4.h lz4hc.h lz4frame.h)
lz4_FLAGS := -DXXH_NAMESPACE=LZ4_

# Nothing uses zlib's functions for files, which have a known fault (CVE-2026-85091).
z_SOURCES := $(filter-out z/gz%,$(wildcard z/*.c))
z_HEADERS := z/zlib.h z/zconf.h
z_FLAGS := $(call have,UNISTD_H)

bz2_SOURCES := $(patsubst %,bz2/%.c,blocksort huffman crctable randtable compress decompress bzlib)
bz2_HEADERS := bz2/bzlib.h

jansson_SOURCES := $(filter-out %/dtoa.c,$(wildcard jansson/src/*.c))
jansson_HEADERS := jansson/src/jansson.h jansson/src/jansson_config.h
jansson_FLAGS := -Ijansson/src $(call have,STDINT_H UNISTD_H FCNTL_H SYS_STAT_H SYS_TIME_H SYS_TYPES_H ATOMIC_BUILTINS) \
	$(if $(WINDOWS),-DUSE_WINDOWS_CRYPTOAPI -D__USE_MINGW_ANSI_STDIO=1,-DUSE_URANDOM $(call have,OPEN READ CLOSE))
jansson_FIRST := jansson/src/jansson_config.h
jansson/src/jansson_config.h:
	touch jansson/src/jansson_private_config.h
	sed -e 's/@json_inline@/inline/' -e 's/@json_have_[a-z_]*@/1/' $@.in >$@

# Only the parser is needed.
yaml_SOURCES := $(patsubst %,yaml/src/%.c,api reader scanner parser)
yaml_HEADERS := yaml/include/yaml.h
yaml_FLAGS := -Iyaml/include -DYAML_VERSION_MAJOR=0 -DYAML_VERSION_MINOR=2 \
	-DYAML_VERSION_PATCH=5 '-DYAML_VERSION_STRING="0.2.5"'

xxhash_SOURCES := xxhash/xxhash.c
xxhash_HEADERS := xxhash/xxhash.h
xxhash_FLAGS := -O3

define direct
$1_OBJECTS := $$(addsuffix .o,$$($1_SOURCES))
$$($1_OBJECTS): %.o: % | $$($1_FIRST)
	$$(CC) $$(OPTIMIZE) $$(COMMON) $$($1_FLAGS) -c $$< -o $$@
out/lib/lib$1.a: $$($1_OBJECTS) | out/lib out/include
	$$(AR) rcs $$@ $$^
	cp -R $$($1_HEADERS) out/include
endef
$(foreach name,$(DIRECT),$(eval $(call direct,$(name))))

# Only what an HTTPS client needs, and DES and MD4 for NTLM. It reads no configuration and loads no
# module, since the system's own were made for another OpenSSL. Its hot loops are assembly.
SSL_OMITTED := shared module dso engine legacy autoload-config apps docs tests makedepend \
	quic dtls srp srtp psk comp async thread-pool cms cmp ct ts http ui-console rfc3779 ssl-trace nextprotoneg \
	dsa ec2m ml-dsa slh-dsa sm2 sm3 sm4 gost aria bf camellia cast idea rc2 rc4 seed ocb siv \
	mdc2 rmd160 whirlpool blake2 argon2 scrypt siphash cmac
out/lib/libssl.a: | out/lib out/include
	cd ssl && perl Configure linux-$(ARCH) --cross-compile-prefix=$(TOOLS) --openssldir=/etc/ssl threads \
		$(addprefix no-,$(SSL_OMITTED)) CFLAGS='-O1 $(COMMON)'
	SOURCE_DATE_EPOCH=0 $(MAKE) -C ssl build_libs
	cp ssl/libssl.a ssl/libcrypto.a out/lib
	cp -R ssl/include/openssl out/include

CURL_OMITTED := DICT FILE FTP GOPHER IMAP IPFS LDAP LDAPS MQTT POP3 RTSP SMTP TELNET TFTP WEBSOCKETS \
	ALTSVC AWS COOKIES DOH HSTS MIME
ifdef WINDOWS
CURL_OPTIONS := -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_RC_COMPILER=$(TOOLS)windres -DCURL_USE_SCHANNEL=ON \
	-DCURL_WINDOWS_SSPI=ON -DENABLE_UNICODE=ON
else
CURL_OPTIONS := -DCMAKE_SYSTEM_NAME=Linux -DCURL_USE_OPENSSL=ON -DOPENSSL_INCLUDE_DIR=$(CURDIR)/out/include \
	-DOPENSSL_SSL_LIBRARY=$(CURDIR)/out/lib/libssl.a -DOPENSSL_CRYPTO_LIBRARY=$(CURDIR)/out/lib/libcrypto.a \
	-DCMAKE_EXE_LINKER_FLAGS=-pthread -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON \
	-DCURL_CA_BUNDLE=none -DCURL_CA_PATH=none
out/lib/libcurl.a: out/lib/libssl.a
endif
out/lib/libcurl.a: | out/lib out/include
	cmake -S curl -B curl/build $(CURL_OPTIONS) -DCMAKE_C_COMPILER=$(CC) -DCMAKE_C_FLAGS='-O2 $(COMMON)' \
		-DCMAKE_UNITY_BUILD=ON -DCURL_ENABLE_NTLM=ON $(patsubst %,-DCURL_DISABLE_%=ON,$(CURL_OMITTED)) \
		$(patsubst %,-DBUILD_%=OFF,SHARED_LIBS TESTING CURL_EXE EXAMPLES LIBCURL_DOCS MISC_DOCS) \
		$(patsubst %,-DCURL_%=OFF,USE_LIBPSL USE_LIBSSH2 USE_PKGCONFIG USE_CMAKECONFIG ZLIB BROTLI ZSTD) \
		-DUSE_NGHTTP2=OFF -DUSE_LIBIDN2=OFF -DENABLE_CURL_MANUAL=OFF -DPICKY_COMPILER=OFF
	$(MAKE) -C curl/build
	cp curl/build/lib/libcurl.a $@
	cp -R curl/include/curl out/include

# Only the hashes, and the ciphers that nettle's choice of assembly at run time refers to.
NETTLE := md5 sha256 write-be32 write-le32 memxor sha1-compress sha256-compress-n sha512-compress \
	aes-encrypt-internal aes-decrypt-internal aes-encrypt-table aes-decrypt-table $(foreach bits,128 192 256,aes$(bits)-encrypt \
	aes$(bits)-decrypt cbc-aes$(bits)-encrypt) cbc memxor3 ghash-set-key ghash-update chacha-crypt chacha-core-internal
out/lib/libnettle.a: | out/lib out/include
	cd nettle && sh configure --host=$(TOOLS:-=) --enable-fat CFLAGS='-O2 $(COMMON)' CC_FOR_BUILD=cc CXX=false \
		--disable-shared --disable-public-key --disable-openssl --disable-documentation --disable-dependency-tracking
	$(MAKE) -C nettle libnettle.a nettle_SOURCES='$(NETTLE:=.c)'
	cp nettle/libnettle.a $@
	mkdir -p out/include/nettle
	cp nettle/*.h out/include/nettle

ISAL_ARCH := $(if $(WINDOWS),mingw,$(filter aarch64,$(ARCH)))
out/lib/libisal.a: | out/lib out/include
	$(MAKE) -C isal -f Makefile.unx lib units='igzip crc' host_cpu=$(ARCH) arch=$(ISAL_ARCH) \
		CC=$(CC) AR=$(AR) DEBUG= CFLAGS_$(ISAL_ARCH)='$(COMMON)'
	cp isal/bin/isa-l.a $@
	mkdir -p out/include/isa-l
	cp isal/include/*.h out/include/isa-l
