FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package release-sentinel --bin release-sentinel \
 && mv target/release/release-sentinel / && rm -rf target

FROM debian:bookworm-slim AS runtime
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git
# Git, its HTTP transport and the libraries that they load. Their licences and package records come along, so that
# vulnerability scanners can see what is in the image. The encodings are for the attribute `working-tree-encoding`.
RUN set -eu; \
    programs="/usr/bin/git /usr/lib/git-core/git-remote-http"; \
    libraries="$(ldd $programs | grep -o '/[^ ]*\.so[^ ]*' | sort -u) $(echo /lib/*/libgcc_s.so.1 /lib/*/libm.so.6)"; \
    mkdir -p /image/var/lib/dpkg/status.d /image/usr/share/git-core/templates /image/root; \
    mkdir -m 1777 /image/tmp; \
    cp -L --parents $programs $libraries /etc/ssl/certs/ca-certificates.crt /etc/os-release /image; \
    for encoding in UTF-16 UTF-32 ISO8859-1 ISO8859-15 CP1252 SJIS; do \
      cp --parents /usr/lib/*/gconv/"$encoding".so /usr/lib/*/gconv/gconv-modules.cache /image; \
    done; \
    ln -s git-remote-http /image/usr/lib/git-core/git-remote-https; \
    ln -s ../../bin/git /image/usr/lib/git-core/git; \
    echo 'root:x:0:0::/root:' > /image/etc/passwd; \
    for package in git ca-certificates $(for library in $libraries; do dpkg -S "*/${library##*/}"; done | cut -d: -f1); do \
      dpkg -s "$package" > "/image/var/lib/dpkg/status.d/$package"; \
      cp -L --parents /usr/share/doc/"$package"/copyright /image; \
    done

FROM scratch
LABEL org.opencontainers.image.title=release-sentinel org.opencontainers.image.licenses=MIT
COPY --from=runtime /image /
COPY LICENSE /usr/share/doc/release-sentinel/copyright
COPY --from=build /release-sentinel /usr/bin/release-sentinel
ENV PATH=/usr/bin SENTINEL_RUNTIME=container
# glibc otherwise keeps what each thread has freed, which adds a third to a large release's memory.
ENV MALLOC_ARENA_MAX=1
ENTRYPOINT ["/usr/bin/release-sentinel", "action"]
