export default {
  base: "./",
  // React Flow's directives are for React's compiler, and mean nothing in a bundle.
  build: { rolldownOptions: { checks: { moduleLevelDirective: false } }, chunkSizeWarningLimit: 1000 },
  worker: { format: "es" },
  // The example graphs are the repository's own.
  server: { fs: { allow: ["../../.."] } },
};
