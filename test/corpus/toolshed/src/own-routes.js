// This file is yours: no build changes it. Its routes are tried before those of the blueprint. For example:
//   { method: "GET", path: "/hello/:name", handler: ({ params }) => new Response(params.name) },
// A route is open to everyone unless it has a `guard`. src/index.js shows the app's guards in use.

/** @type {Factory.Route[]} */
export default [];
