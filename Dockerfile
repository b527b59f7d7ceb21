FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -r src

FROM node:24-bookworm-slim
COPY --from=build /app /app
RUN chmod +x /app/dist/cli.js \
    && ln -s /app/dist/cli.js /usr/local/bin/ongrid \
    && install -d -o node -g node /var/lib/ongrid
ENV NODE_ENV=production HOST=0.0.0.0 ONGRID_DATA_DIR=/var/lib/ongrid
# Left to itself, glibc raises this threshold and then keeps about 50 MB that large answers have freed.
ENV MALLOC_MMAP_THRESHOLD_=131072
# Mount ongrid.yaml here, with the files that it names.
WORKDIR /etc/ongrid
# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT || 3000}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["ongrid"]
CMD ["serve"]
