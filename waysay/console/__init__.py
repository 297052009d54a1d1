"""The browser console. A desk does the work and posts it on a board, which every open page mirrors."""
