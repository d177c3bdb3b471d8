SELECT * FROM cuda_packages;
