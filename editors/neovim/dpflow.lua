vim.filetype.add({ extension = { dpf = "dpf" } })
vim.api.nvim_create_autocmd("FileType", {
  pattern = "dpf",
  callback = function(event)
    vim.bo.commentstring, vim.bo.shiftwidth, vim.bo.expandtab = "# %s", 2, true
    vim.schedule(function() vim.bo[event.buf].syntax = "hcl" end)
  end,
})
vim.lsp.config("dpflow", {
  cmd = { "dpflow", "lsp" },
  filetypes = { "dpf" },
  root_markers = { ".git" },
  settings = { dpflow = { env = "" } },
  on_attach = function(_, buffer) vim.lsp.inlay_hint.enable(true, { bufnr = buffer }) end,
})
vim.lsp.enable("dpflow")
