# The server alone, linked statically. Build it from the repository's root:
#   docker build -f docker/Dockerfile -t sparkcast .
ARG RUST_IMAGE=rust:1.95-bookworm

FROM ${RUST_IMAGE} AS build
WORKDIR /src
COPY . .
# Naming the target keeps the static flag away from build scripts and macros.
RUN target=$(rustc --print host-tuple) \
    && RUSTFLAGS="-C target-feature=+crt-static -C strip=symbols" \
       cargo build --release --locked --package sparkcast --no-default-features --target "$target" \
    && mkdir -p /image/data \
    && cp "target/$target/release/sparkcast" /image/

FROM scratch
COPY --from=build /image/sparkcast /bin/sparkcast
# For a NATS with a public certificate.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /image/data /data
USER 65532:65532
ENV SPARKCAST_LISTEN=0.0.0.0:7878 SPARKCAST_DATA=/data SQLITE_TMPDIR=/data
VOLUME /data
EXPOSE 7878
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["/bin/sparkcast", "health"]
ENTRYPOINT ["/bin/sparkcast"]
CMD ["serve"]
